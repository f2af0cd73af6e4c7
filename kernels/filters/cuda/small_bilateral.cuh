#pragma once

#include "kernels/cuda/stencil.cuh"
#include "kernels/filters/bilateral.hpp"

namespace edgepipe::kernels::cuda {

/// What `/` gives, without its test for extreme values. The divisor is 1 or more, and not huge.
__device__ __forceinline__ float quotient(float dividend, float divisor) {
  float reciprocal = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(divisor));
  reciprocal = fmaf(reciprocal, fmaf(-divisor, reciprocal, 1), reciprocal);
  const float guess = dividend * reciprocal;
  return fmaf(fmaf(-divisor, guess, dividend), reciprocal, guess);
}

/// Of a word of differences, the bytes that add up to one pixel's, each counted `step` times.
template <int Channels>
__device__ __forceinline__ std::uint32_t summed_channels(int byte, std::uint32_t step) {
  constexpr std::uint32_t kSummed[] = {0, 0x01, 0x0101, 0, 0x010101};
  return kSummed[Channels] * step << 8 * byte;
}

/// A bilateral filter over the pixels whose squared distance is `Farthest` at most, up to 5x5.
///
/// Two pixels give each other the same weight. A patch is unrolled, and asks for it in the same
/// words both times, so the compiler fetches it once.
template <int Farthest, int Channels>
struct SmallBilateral {
  static constexpr int kColumns = kTileColumns;
  static constexpr int kRows = kTileThreadRows;
  static constexpr int kRadius = Farthest < 4 ? 1 : 2;
  static constexpr int kSize = 2 * kRadius + 1;
  static constexpr int kPatchBytes = 8;
  static constexpr int kPatchRows = Channels == 1 && Farthest <= 4 ? 8 : 4;
  static constexpr int kTileRows = 32;
  static constexpr int kDifferences = kLevels * (Channels < 3 ? Channels : 3);
  static constexpr int kHaloWords = divide_up(kRadius * Channels, 4);

  struct Shared {
    /// By squared distance and difference. Neighbours in a real picture differ by so little that
    /// lanes seldom meet in a bank.
    float weights[Farthest][kDifferences];
    Tile<kSize, Channels, kTileRows> tile;
    FoldingMemory folding;
  };

  /// A row of the patch, with its halo. Positions count bytes from the patch's left edge.
  struct Row {
    std::uint32_t words[kPatchBytes / 4 + 2 * kHaloWords];

    __device__ __forceinline__ std::uint32_t four(int x) const {
      const int at = x + 4 * kHaloWords;
      if (at % 4 == 0) return words[at / 4];
      return __funnelshift_r(words[at / 4], words[at / 4 + 1], at % 4 * 8);
    }

    __device__ __forceinline__ float sample(int x) const {
      // One slow instruction, on a pipe that is otherwise idle.
      float sample = 0;
      asm("cvt.rn.f32.u8 %0, %1;"
          : "=f"(sample)
          : "r"(words[(x + 4 * kHaloWords) / 4] >> (x & 3) * 8));
      return sample;
    }
  };

  PlaneJob job;
  const Likeness* likeness;
  float nearness[Farthest] = {};

  SmallBilateral(const PlaneJob& job, const Nearness& given, const Likeness* likeness)
      : job(job), likeness(likeness) {
    for (int i = 0; i < kSize * kSize; ++i) {
      const int squared = squared_distance(i % kSize - kRadius, i / kSize - kRadius);
      if (squared > 0 && squared <= Farthest) nearness[squared - 1] = given.weights[i];
    }
  }

  dim3 grid() const { return grid_over(job.target, kTileBytes, kTileRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    for (int i = thread_in_block(); i < kDifferences; i += kTileThreads) {
      const float weight = likeness->weights[i];
#pragma unroll
      for (int at = 0; at < Farthest; ++at) shared.weights[at][i] = weight * nearness[at];
    }
    const int2 corner{block.x * kTileBytes, block.y * kTileRows};
    const Folding folding = load_tile(job, corner, shared.tile, shared.folding);
    const int x = thread_in_block() % kLanes * kPatchBytes;
#pragma unroll 1
    for (int y = thread_in_block() / kLanes * kPatchRows; y < kTileRows;
         y += kTileThreads / kLanes * kPatchRows) {
      ColumnWriter<uint2> writer(job.target, corner.x + x, corner.y + y, folding);
      if (writer.wants(0)) make_patch(shared, x, y, writer);
    }
    folding.finish();
  }

  static EDGEPIPE_HOST_DEVICE int squared_distance(int dx, int dy) { return dx * dx + dy * dy; }

  static __device__ __forceinline__ void make_patch(const Shared& shared, int left, int top,
                                                    ColumnWriter<uint2>& writer) {
    Row rows[kPatchRows + kSize - 1];
    uint2 finished[kPatchRows];
#pragma unroll
    for (int y = 0; y < kPatchRows + kSize - 1; ++y) {
#pragma unroll
      for (int i = 0; i < kPatchBytes / 4 + 2 * kHaloWords; ++i) {
        rows[y].words[i] =
            shared.tile.template at<std::uint32_t>(top + y, left + 4 * (i - kHaloWords));
      }
    }
#pragma unroll
    for (int y = 0; y < kPatchRows; ++y) {
      float means[kPatchBytes];
#pragma unroll
      for (int x = 0; x < kPatchBytes; x += Channels)
        make_pixel(shared, rows + y + kRadius, x, means + x);
      finished[y] = {round_to_bytes(means[0], means[1], means[2], means[3]),
                     round_to_bytes(means[4], means[5], means[6], means[7])};
    }
    writer.write_all(finished);
  }

  static __device__ __forceinline__ void make_pixel(const Shared& shared, const Row* row, int x,
                                                    float* means) {
    // Adding to these changes nothing at all, so the compiler leaves out the first additions.
    float total = -0.F;
    float sums[Channels];
#pragma unroll
    for (float& sum : sums) sum = -0.F;
#pragma unroll
    for (int tap = 0; tap < kSize * kSize; ++tap) {
      const int dx = tap % kSize - kRadius;
      const int dy = tap / kSize - kRadius;
      if (squared_distance(dx, dy) > Farthest) continue;
      const float weight = dx > 0 || (dx == 0 && dy >= 0)
                               ? weight_between(shared, row, x, dx, dy)
                               : weight_between(shared, row + dy, x + dx * Channels, -dx, -dy);
      total += weight;
#pragma unroll
      for (int c = 0; c < Channels; ++c) sums[c] += weight * row[dy].sample(x + dx * Channels + c);
    }
#pragma unroll
    for (int c = 0; c < Channels; ++c) means[c] = quotient(sums[c], total);
  }

  /// Of the pixel at `x` and one that is not on its left.
  static __device__ __forceinline__ float weight_between(const Shared& shared, const Row* row,
                                                         int x, int dx, int dy) {
    if (dx == 0 && dy == 0) return 1;
    const std::uint32_t differences =
        __vabsdiffu4(row->four(x & -4), row[dy].four((x & -4) + dx * Channels));
    const auto* weights =
        reinterpret_cast<const std::uint8_t*>(shared.weights[squared_distance(dx, dy) - 1]);
    return *reinterpret_cast<const float*>(
        weights + __dp4a(differences, summed_channels<Channels>(x & 3, 4), 0U));
  }
};

}  // namespace edgepipe::kernels::cuda
