#pragma once

#include <stdexcept>
#include <type_traits>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/tile.cuh"
#include "kernels/stream.hpp"

namespace edgepipe::kernels::cuda {

/// Takes a thread's finished rows, from the top down.
class PatchWriter {
 public:
  __device__ __forceinline__ PatchWriter(const Plane& target, int x, int y)
      : next_(target.row(y) + x),
        stride_(target.stride),
        bytes_(min(kChunkBytes, target.row_samples() - x)),
        rows_(bytes_ > 0 ? target.height - y : 0),
        whole_chunks_(bytes_ == kChunkBytes && is_aligned(target)) {}

  /// Whether this row of the patch lies inside the plane.
  __device__ __forceinline__ bool wants(int row) const { return row < rows_; }

  __device__ __forceinline__ void write(const uint4& chunk) {
    if (whole_chunks_) {
      *reinterpret_cast<uint4*>(next_) = chunk;
    } else {
      store_bytes(next_, chunk, bytes_);
    }
    next_ += stride_;
  }

 private:
  std::uint8_t* next_;
  int stride_;
  int bytes_;
  int rows_;
  bool whole_chunks_;
};

/// A filter's `finish` packs four sums into bytes.
template <typename Filter, typename Sum>
__device__ __forceinline__ uint4 finish_chunk(const Filter& filter, const Sum* sums) {
  return {filter.finish(sums), filter.finish(sums + 4), filter.finish(sums + 8),
          filter.finish(sums + 12)};
}

/// Walks down the thread's column of the tile, reads each row once, and adds it to every output
/// row that it touches. A filter with a better way overloads this. Otherwise it provides:
///   kUnrolled        whether to unroll the walk: finished rows then free their registers
///   kStep            the input rows that one `read` takes
///   Sum, start()     the accumulator of one output byte, and its first value
///   read(tile, y)    the work on input rows that all output rows share
///   add(read, tap_row, output, sum)
template <typename Filter, int Size, int Channels, int Rows>
__device__ __forceinline__ void make_patch(const Filter& filter,
                                           const Tile<Size, Channels, Rows>& tile, int first_row,
                                           PatchWriter& writer) {
  constexpr int kPatchRows = Filter::kPatchRows;
  constexpr int kInputRows = kPatchRows + Size - 1;
  [[maybe_unused]] constexpr int kUnroll = Filter::kUnrolled ? kInputRows : 1;
  static_assert(kInputRows % Filter::kStep == 0);

  typename Filter::Sum sums[kPatchRows][kChunkBytes];
#pragma unroll
  for (int i = 0; i < kPatchRows * kChunkBytes; ++i) {
    sums[i / kChunkBytes][i % kChunkBytes] = filter.start();
  }

#pragma unroll kUnroll
  for (int y = 0; y < kInputRows; y += Filter::kStep) {
    const auto read = filter.read(tile, first_row + y);
#pragma unroll
    for (int row = 0; row < kPatchRows; ++row) {
      const int tap_row = y - row;
      if (tap_row <= -Filter::kStep || tap_row >= Size) continue;
#pragma unroll
      for (int i = 0; i < kChunkBytes; ++i)
        sums[row][i] = filter.add(read, tap_row, i, sums[row][i]);
      if (tap_row + Filter::kStep < Size) continue;
      if (!writer.wants(row)) return;
      writer.write(finish_chunk(filter, sums[row]));
    }
  }
}

/// A filter may specialise this.
template <typename Filter>
inline constexpr Border kBorderOf = Border::reflect;

/// Has the block load its tile, and returns the calling thread's writer.
template <int PatchRows, typename Tile>
__device__ __forceinline__ PatchWriter load_tile(Tile& tile, const ConstPlane& source,
                                                 const Plane& target) {
  const int left = static_cast<int>(blockIdx.x) * kTileBytes;
  const int top = static_cast<int>(blockIdx.y) * PatchRows * kTileThreadRows;
  tile.load(source, left, top);
  return {target, left + static_cast<int>(threadIdx.x) * kChunkBytes,
          top + static_cast<int>(threadIdx.y) * PatchRows};
}

inline dim3 tile_grid(const PlaneShape& plane, int patch_rows) {
  return dim3(divide_up(plane.row_samples(), kTileBytes),
              divide_up(plane.height, patch_rows * kTileThreadRows));
}

/// The one kernel behind most filters. A block loads a tile; then each thread makes a patch of it,
/// 16 bytes by `Filter::kPatchRows`, from a square of `Filter::kSize` taps.
///
/// On 16 SMs of an H100, blocks that stay and prefetch their next tile were 15% slower, and tiles
/// of 32 to 80 chunks across were no faster.
template <int Channels, typename Filter>
__global__ __launch_bounds__(kTileThreads) void stencil_kernel(
    ConstPlane source, Plane target, const __grid_constant__ Filter filter) {
  constexpr int kRows = Filter::kPatchRows;
  __shared__ Tile<Filter::kSize, Channels, kRows * kTileThreadRows, kBorderOf<Filter>> tile;
  PatchWriter writer = load_tile<kRows>(tile, source, target);
  if (writer.wants(0)) make_patch(filter, tile, static_cast<int>(threadIdx.y) * kRows, writer);
}

template <int Channels, typename Filter>
void launch_stencil(const Stream& stream, const ConstPlane& source, const Plane& target,
                    const Filter& filter) {
  const dim3 grid = tile_grid(target, Filter::kPatchRows);
  stencil_kernel<Channels>
      <<<grid, dim3(kTileColumns, kTileThreadRows), 0, stream.cuda>>>(source, target, filter);
  check_launch();
}

/// Calls `launch` with the first of `Choices` that is at least `value`, as a compile-time constant.
template <int... Choices, typename Launch>
void with_constant(int value, const Launch& launch) {
  const bool launched =
      ((value <= Choices && (launch(std::integral_constant<int, Choices>{}), true)) || ...);
  if (!launched) throw std::logic_error("no kernel is built for this size");
}

/// Runs the smallest `Filter<Size>` that holds `size` taps a side, made from `arguments`.
template <template <int> typename Filter, int... Sizes, typename... Arguments>
void run_stencil(const Stream& stream, const ConstPlane& source, const Plane& target, int size,
                 const Arguments&... arguments) {
  with_constant<Sizes...>(size, [&](auto built_size) {
    const auto filter = Filter<decltype(built_size)::value>(arguments...);
    with_channels(source.channels, [&](auto channels) {
      launch_stencil<decltype(channels)::value>(stream, source, target, filter);
    });
  });
}

}  // namespace edgepipe::kernels::cuda
