#include "kernels/bilateral.hpp"
#include "kernels/cuda/stencil.cuh"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kPatchRows = 4;

/// `Likeness` in shared memory. With one channel each lane has a copy in a bank of its own, so that
/// noise is no slower than a flat picture.
template <int Channels>
class SharedLikeness {
 public:
  /// For the whole block, before it synchronises.
  __device__ __forceinline__ void load(const Likeness& likeness) {
    for (unsigned i = threadIdx.y * kTileColumns + threadIdx.x; i < kFloats / 4;
         i += kTileThreads) {
      const float weight = likeness.weights[i * 4 / kCopies];
      quads_[i] = {weight, weight, weight, weight};
    }
  }

  /// For the pixel whose differences start at this byte of the word.
  __device__ __forceinline__ float weight(std::uint32_t differences, int byte) const {
    constexpr std::uint32_t kSummed[] = {0, 0x01, 0x0101, 0, 0x010101};
    const std::uint32_t own_copy = (threadIdx.y * kTileColumns + threadIdx.x) % kCopies * 4;
    const std::uint32_t offset =
        __dp4a(differences, kSummed[Channels] * kCopies * 4 << 8 * byte, own_copy);
    return *reinterpret_cast<const float*>(reinterpret_cast<const char*>(quads_) + offset);
  }

 private:
  static constexpr int kCopies = 32 / Channels;
  static constexpr int kFloats = 256 * 32;

  float4 quads_[kFloats / 4];
};

template <int Size>
struct Taps {
  explicit Taps(const Nearness& nearness) : margin((Size - nearness.size) / 2) {
    for (int i = 0; i < nearness.size * nearness.size; ++i) {
      weights[margin + i / nearness.size][margin + i % nearness.size] = nearness.weights[i];
    }
  }

  int margin;
  float weights[Size][Size] = {};
};

template <int Size, int Channels, typename Tile>
__device__ __forceinline__ uint4 filter_row(const Tile& tile, int top, const Taps<Size>& taps,
                                            const SharedLikeness<Channels>& likeness) {
  const auto centres = tile.byte_row(top + Size / 2);
  float weights[kChunkBytes / Channels] = {};
  float sums[kChunkBytes] = {};
#pragma unroll 1
  for (int y = taps.margin; y < Size - taps.margin; ++y) {
    const auto row = tile.byte_row(top + y);
    float samples[kChunkBytes + (Size - 1) * Channels];
#pragma unroll
    for (int i = 0; i < kChunkBytes + (Size - 1) * Channels; ++i) {
      samples[i] = row.as_float(i);
    }
#pragma unroll
    for (int x = 0; x < Size; ++x) {
      const float nearness = taps.weights[y][x];
      if (nearness == 0) continue;
#pragma unroll
      for (int i = 0; i < kChunkBytes; i += Channels) {
        const std::uint32_t differences =
            __vabsdiffu4(row.four(i & -4, x * Channels), centres.four(i & -4, Size / 2 * Channels));
        const float weight = likeness.weight(differences, i % 4) * nearness;
        weights[i / Channels] += weight;
#pragma unroll
        for (int c = i; c < i + Channels; ++c) sums[c] += weight * samples[c + x * Channels];
      }
    }
  }
  // A GPU is slow to divide zero. The weights are at least 1, so this rounds to 0 all the same.
  const auto mean = [&](int i) { return fmaxf(sums[i], 0.25F) / weights[i / Channels]; };
  const auto word = [&](int i) {
    return round_to_bytes(mean(i), mean(i + 1), mean(i + 2), mean(i + 3));
  };
  return {word(0), word(4), word(8), word(12)};
}

template <int Size, int Channels>
struct Bilateral {
  static constexpr int kColumns = kTileColumns;
  static constexpr int kRows = kTileThreadRows;

  struct Shared {
    SharedLikeness<Channels> likeness;
    Tile<Size, Channels, kPatchRows * kRows> tile;
    FoldingMemory folding;
  };

  PlaneJob job;
  Taps<Size> taps;
  const Likeness* likeness;

  dim3 grid() const { return tile_grid(job.target, kPatchRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    shared.likeness.load(*likeness);
    const auto make = [&](int first_row, PatchWriter& writer) {
#pragma unroll 1
      for (int y = 0; y < kPatchRows && writer.wants(y); ++y)
        writer.write(filter_row(shared.tile, first_row + y, taps, shared.likeness));
    };
    filter_tile<Channels, kPatchRows>(job, block, shared.tile, shared.folding, make);
  }
};

}  // namespace

void bilateral(const Stream& stream, const PlaneJobs& jobs, const Nearness& nearness,
               const Likeness* likeness) {
  with_constant<5, kMaxBilateralSize>(nearness.size, [&](auto size) {
    constexpr int kSize = decltype(size)::value;
    launch_on_planes(stream, jobs, [&](const PlaneJob& job, auto channels) {
      return Bilateral<kSize, decltype(channels)::value>{job, Taps<kSize>(nearness), likeness};
    });
  });
}

}  // namespace edgepipe::kernels::cuda
