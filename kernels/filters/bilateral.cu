#include "kernels/filters/bilateral.hpp"
#include "kernels/filters/cuda/small_bilateral.cuh"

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
    for (unsigned i = thread_in_block(); i < kFloats / 4; i += kTileThreads) {
      const float weight = likeness.weights[i * 4 / kCopies];
      quads_[i] = {weight, weight, weight, weight};
    }
  }

  /// For the pixel whose differences start at this byte of the word.
  __device__ __forceinline__ float weight(std::uint32_t differences, int byte) const {
    const std::uint32_t own_copy = shared_address(quads_) + thread_in_block() % kCopies * 4;
    return *at_shared_address<const float>(
        __dp4a(differences, summed_channels<Channels>(byte, kCopies * 4), own_copy));
  }

 private:
  static constexpr int kCopies = 32 / Channels;
  static constexpr int kFloats = 256 * 32;

  float4 quads_[kFloats / 4];
};

constexpr int kSize = kMaxBilateralSize;

struct Taps {
  explicit Taps(const Nearness& nearness) : margin((kSize - nearness.size) / 2) {
    for (int i = 0; i < nearness.size * nearness.size; ++i) {
      weights[margin + i / nearness.size][margin + i % nearness.size] = nearness.weights[i];
    }
  }

  int margin;
  float weights[kSize][kSize] = {};
};

template <int Channels, typename Tile>
__device__ __forceinline__ uint4 filter_row(const Tile& tile, int top, const Taps& taps,
                                            const SharedLikeness<Channels>& likeness) {
  const auto centres = tile.byte_row(top + kSize / 2);
  float weights[kChunkBytes / Channels] = {};
  float sums[kChunkBytes] = {};
#pragma unroll 1
  for (int y = taps.margin; y < kSize - taps.margin; ++y) {
    const auto row = tile.byte_row(top + y);
    float samples[kChunkBytes + (kSize - 1) * Channels];
#pragma unroll
    for (int i = 0; i < kChunkBytes + (kSize - 1) * Channels; ++i) {
      samples[i] = row.as_float(i);
    }
#pragma unroll
    for (int x = 0; x < kSize; ++x) {
      const float nearness = taps.weights[y][x];
      if (nearness == 0) continue;
#pragma unroll
      for (int i = 0; i < kChunkBytes; i += Channels) {
        const std::uint32_t differences = __vabsdiffu4(row.four(i & -4, x * Channels),
                                                       centres.four(i & -4, kSize / 2 * Channels));
        const float weight = likeness.weight(differences, i % 4) * nearness;
        weights[i / Channels] += weight;
#pragma unroll
        for (int c = i; c < i + Channels; ++c) sums[c] += weight * samples[c + x * Channels];
      }
    }
  }
  const auto mean = [&](int i) { return quotient(sums[i], weights[i / Channels]); };
  const auto word = [&](int i) {
    return round_to_bytes(mean(i), mean(i + 1), mean(i + 2), mean(i + 3));
  };
  return {word(0), word(4), word(8), word(12)};
}

template <int Channels>
struct Bilateral {
  static constexpr int kColumns = kTileColumns;
  static constexpr int kRows = kTileThreadRows;

  struct Shared {
    SharedLikeness<Channels> likeness;
    Tile<kSize, Channels, kPatchRows * kRows> tile;
    FoldingMemory folding;
  };

  PlaneJob job;
  Taps taps;
  const Likeness* likeness;

  dim3 grid() const { return tile_grid(job.target, kPatchRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    shared.likeness.load(*likeness);
    const auto make = [&](int first_row, PatchWriter& writer) {
#pragma unroll 1
      for (int y = 0; y < kPatchRows && writer.wants(y); ++y)
        writer.write(filter_row(shared.tile, first_row + y, taps, shared.likeness));
    };
    filter_tile<kPatchRows>(job, block, shared.tile, shared.folding, make);
  }
};

}  // namespace

void bilateral(const Stream& stream, const PlaneJobs& jobs, const Nearness& nearness,
               const Likeness* likeness) {
  if (nearness.size > 5) {
    return launch_on_planes(stream, jobs, [&](const PlaneJob& job, auto channels) {
      return Bilateral<decltype(channels)::value>{job, Taps(nearness), likeness};
    });
  }
  with_constant<1, 4>(nearness.size / 2 * (nearness.size / 2), [&](auto farthest) {
    constexpr int kFarthest = decltype(farthest)::value;
    launch_on_planes(stream, jobs, [&](const PlaneJob& job, auto channels) {
      return SmallBilateral<kFarthest, decltype(channels)::value>(job, nearness, likeness);
    });
  });
}

}  // namespace edgepipe::kernels::cuda
