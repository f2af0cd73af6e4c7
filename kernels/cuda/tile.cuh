#pragma once

#include <cstdint>
#include <cstring>

#include <cuda_pipeline_primitives.h>

#include "base/plane.hpp"
#include "kernels/cuda/words.cuh"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels::cuda {

/// A block is this many threads across, each making one chunk, by this many down.
inline constexpr int kTileColumns = 16;
inline constexpr int kTileThreadRows = 8;
inline constexpr int kTileThreads = kTileColumns * kTileThreadRows;
inline constexpr int kTileBytes = kTileColumns * kChunkBytes;

/// What lies outside a plane: its mirror image, or its edge pixels repeated.
enum class Border { reflect, replicate };

template <Border Rule>
__device__ __forceinline__ int inside(int position, int size) {
  return Rule == Border::reflect ? reflect(position, size) : clamp(position, 0, size - 1);
}

/// The part of one row that a thread's 16 outputs depend on, in registers, channel by channel.
/// Every index must be a compile-time constant once loops are unrolled.
template <int Size, int Channels>
class Window {
 public:
  static constexpr int kRadius = Size / 2;
  static constexpr int kHaloChunks = divide_up(kRadius * Channels, kChunkBytes);

  __device__ __forceinline__ explicit Window(const uint4* leftmost) {
#pragma unroll
    for (int i = 0; i < kChunks; ++i) separate_channels(i, leftmost[i]);
  }

  /// The samples that taps `tap` to `tap + 3` meet for output byte `output`.
  __device__ __forceinline__ std::uint32_t four(int output, int tap) const {
    const std::uint32_t* words = words_[output % Channels];
    const int first = position(output, tap);
    if (first % 4 == 0) return words[first / 4];
    // Past the last word the taps are zero, so anything will do.
    const int next = first / 4 + 1 < kWords ? first / 4 + 1 : first / 4;
    return __funnelshift_r(words[first / 4], words[next], first % 4 * 8);
  }

  /// Those that `tap` and the next meet, one in each half of the word.
  __device__ __forceinline__ std::uint32_t two(int output, int tap) const {
    const int at = position(output, tap);
    if (at % 4 == 3) return __byte_perm(four(output, tap), 0, 0x4140);
    return __byte_perm(words_[output % Channels][at / 4], 0, 0x4140 + 0x101 * (at % 4));
  }

  /// Those that `tap` meets for output bytes 0 and 8, one in each half of the word. With that
  /// pairing, a neighbour is simply another register. For one channel.
  __device__ __forceinline__ std::uint32_t halves(int tap) const {
    const int at = position(0, tap);
    const std::uint32_t both =
        __byte_perm(words_[0][at / 4], words_[0][at / 4 + 2], at % 4 < 2 ? 0x5410 : 0x7632);
    return __byte_perm(both, 0, at % 2 == 0 ? 0x4240 : 0x4341);
  }

  /// The sample that `tap` meets for output byte `output`.
  __device__ __forceinline__ std::uint32_t one(int output, int tap) const {
    const int at = position(output, tap);
    return byte_of(words_[output % Channels][at / 4], at % 4);
  }

  /// The one that `tap` meets for output byte 0.
  __device__ __forceinline__ float as_float(int tap) const {
    const int at = position(0, tap);
    return byte_as_float(words_[0][at / 4], at % 4);
  }

 private:
  static constexpr int kChunks = 2 * kHaloChunks + 1;
  static constexpr int kWords = kChunks * 4 / Channels;

  static __device__ __forceinline__ int position(int output, int tap) {
    return (kHaloChunks * kChunkBytes + output) / Channels + tap - kRadius;
  }

  __device__ __forceinline__ void separate_channels(int index, const uint4& chunk) {
    PackedRun<4, Channels> pixels[4 / Channels];
    std::memcpy(pixels, &chunk, kChunkBytes);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      words_[i % Channels][(index * 4 + i) / Channels] =
          channel_of(pixels[i / Channels], i % Channels);
    }
  }

  std::uint32_t words_[Channels][kWords];
};

/// A block's part of a plane with its halo, in shared memory. Borders and unaligned planes are
/// dealt with while loading, so that the arithmetic has no special cases.
template <int Size, int Channels, int Rows, Border Rule = Border::reflect>
class Tile {
 public:
  using Row = Window<Size, Channels>;
  static constexpr int kChannels = Channels;

  /// For the whole block to call. `left` counts bytes.
  __device__ __forceinline__ void load(const ConstPlane& plane, int left, int top) {
    const Region region{plane, left, top - kRadius, min(Rows, plane.height - top) + 2 * kRadius,
                        is_aligned(plane) ? plane.row_samples() & -kChunkBytes : 0};
    load_chunks(region);
    __pipeline_commit();
    load_loose_bytes(region);
    __pipeline_wait_prior(0);
    __syncthreads();
    if (left == 0 || left + kTileBytes + kHaloBytes > plane.row_samples()) {
      extend_sides(region);
      __syncthreads();
    }
  }

  /// For the whole block, once it is loaded: replaces each chunk, and each word of the halo.
  template <typename Change>
  __device__ __forceinline__ void change(const Change& changed) {
    for (int row = static_cast<int>(threadIdx.y); row < kRowsWithHalo; row += kTileThreadRows) {
      uint4& chunk = chunks_[row][kHaloChunks + threadIdx.x];
      chunk = changed(chunk);
    }
    constexpr int kWords = divide_up(kHaloBytes, 4);
    for (int i = thread_in_block(); i < kRowsWithHalo * 2 * kWords; i += kTileThreads) {
      const int side = i % (2 * kWords) - kWords;
      auto* words = reinterpret_cast<std::uint32_t*>(bytes(i / (2 * kWords)));
      std::uint32_t& word = words[side < 0 ? side : kTileBytes / 4 + side];
      word = changed(word);
    }
    __syncthreads();
  }

  /// The calling thread's window on a row. Row 0 is the top of the halo.
  __device__ __forceinline__ Row row(int index) const { return Row(chunks_[index] + threadIdx.x); }

  /// The same with the channels left interleaved, as if a row were its bytes.
  __device__ __forceinline__ auto byte_row(int index) const {
    return Window<2 * kHaloBytes + 1, 1>(chunks_[index] + threadIdx.x);
  }

  /// What lies `x` bytes from the tile's left edge, and is aligned there.
  template <typename Item>
  __device__ __forceinline__ const Item& at(int row, int x) const {
    return *reinterpret_cast<const Item*>(
        reinterpret_cast<const std::uint8_t*>(chunks_[row] + kHaloChunks) + x);
  }

  /// One channel of four pixels for each word, from byte `x` on. Past the halo, any will do.
  template <int Words>
  __device__ __forceinline__ void read_channel(int row, int x, int channel,
                                               std::uint32_t (&words)[Words]) const {
    constexpr int kAtOnce = Channels == 4 ? 1 : Words;
    constexpr int kBytes = kAtOnce * 4 * Channels;
    constexpr int kHalo = kHaloChunks * kChunkBytes;
    struct alignas(kBytes) Unit {
      PackedRun<4, Channels> pixels[kAtOnce];
    };
#pragma unroll
    for (int i = 0; i < Words; i += kAtOnce) {
      const Unit unit =
          at<Unit>(row, clamp(x + i * 4 * Channels, -kHalo, kTileBytes + kHalo - kBytes));
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) words[i + j] = channel_of(unit.pixels[j], channel);
    }
  }

 private:
  static constexpr int kRadius = Row::kRadius;
  static constexpr int kHaloBytes = kRadius * Channels;
  static constexpr int kHaloChunks = Row::kHaloChunks;
  static constexpr int kRowsWithHalo = Rows + 2 * kRadius;

  struct Region {
    ConstPlane plane;
    int left;
    int top;  ///< Of the halo.
    int rows;
    int chunked_end;  ///< The bytes of a row before this can move in whole chunks.

    __device__ __forceinline__ const std::uint8_t* source(int row) const {
      return plane.row(inside<Rule>(top + row, plane.height));
    }
  };

  /// A row's bytes, indexed from the tile's left edge.
  __device__ __forceinline__ std::uint8_t* bytes(int row) {
    return reinterpret_cast<std::uint8_t*>(chunks_[row] + kHaloChunks);
  }

  __device__ __forceinline__ void load_chunks(const Region& region) {
    const auto load_chunk = [&](int row, int column) {
      const int x = region.left + column * kChunkBytes;
      if (x < 0 || x >= region.chunked_end) return;
      __pipeline_memcpy_async(bytes(row) + column * kChunkBytes, region.source(row) + x,
                              kChunkBytes);
    };
    if (region.top >= 0 && region.top + kRowsWithHalo <= region.plane.height) {
      load_inner_column(region);
    } else {
      for (int row = static_cast<int>(threadIdx.y); row < region.rows; row += kTileThreadRows) {
        load_chunk(row, static_cast<int>(threadIdx.x));
      }
    }
    for (int i = thread_in_block(); i < region.rows * 2 * kHaloChunks; i += kTileThreads) {
      const int column = i % (2 * kHaloChunks) - kHaloChunks;
      load_chunk(i / (2 * kHaloChunks), column < 0 ? column : kTileColumns + column);
    }
  }

  /// The common case, with no row to reflect.
  __device__ __forceinline__ void load_inner_column(const Region& region) {
    const int offset = static_cast<int>(threadIdx.x) * kChunkBytes;
    if (region.left + offset >= region.chunked_end) return;
    const int first = static_cast<int>(threadIdx.y);
    const std::uint8_t* source = region.plane.row(region.top + first) + region.left + offset;
#pragma unroll
    for (int step = 0; step < kRowsWithHalo; step += kTileThreadRows) {
      if (step + kTileThreadRows > kRowsWithHalo && first + step >= kRowsWithHalo) break;
      __pipeline_memcpy_async(bytes(first + step) + offset,
                              source + static_cast<std::ptrdiff_t>(step) * region.plane.stride,
                              kChunkBytes);
    }
  }

  /// The end of each row after its last whole chunk; all of it, if the plane is unaligned.
  __device__ __forceinline__ void load_loose_bytes(const Region& region) {
    const int begin = max(region.left - kHaloBytes, region.chunked_end);
    const int end = min(region.left + kTileBytes + kHaloBytes, region.plane.row_samples());
    for (int x = begin + static_cast<int>(threadIdx.x); x < end; x += kTileColumns) {
      for (int row = static_cast<int>(threadIdx.y); row < region.rows; row += kTileThreadRows) {
        bytes(row)[x - region.left] = region.source(row)[x];
      }
    }
  }

  /// Makes the left and right borders from the tile itself: waiting for global memory once more
  /// cost a 5x5 Gaussian 6% of its time.
  __device__ __forceinline__ void extend_sides(const Region& region) {
    const int width = region.plane.width;
    for (int i = thread_in_block(); i < region.rows * 2 * kRadius; i += kTileThreads) {
      const int side = i % (2 * kRadius) - kRadius;
      const int pixel = side < 0 ? side : width + side;
      const int to = pixel * Channels - region.left;
      if (to < -kHaloBytes || to >= kTileBytes + kHaloBytes) continue;
      const int from = inside<Rule>(pixel, width) * Channels - region.left;
      std::uint8_t* row = bytes(i / (2 * kRadius));
#pragma unroll
      for (int channel = 0; channel < Channels; ++channel) row[to + channel] = row[from + channel];
    }
  }

  uint4 chunks_[kRowsWithHalo][kTileColumns + 2 * kHaloChunks];
};

}  // namespace edgepipe::kernels::cuda
