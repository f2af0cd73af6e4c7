#pragma once

#include <algorithm>

#include "kernels/cuda/ordering.cuh"
#include "kernels/edges/cuda/ridges.cuh"

namespace edgepipe::kernels::cuda {

/// For aperture 3 and the L1 norm, two pixels at a time, paired as by `Window::halves`. The
/// numbers are subnormal halves: up to 2048, those have the bits of the integers and add as
/// exactly, and no sum passes 2040.
class RidgesInHalves {
 public:
  static constexpr int kSize = 3;

  explicit RidgesInHalves(Thresholds thresholds)
      : low_(in_both_halves(thresholds.low)), high_(in_both_halves(thresholds.high)) {}

  template <typename Tile, typename Take>
  __device__ __forceinline__ void walk(const Tile& tile, const RidgePatch& patch,
                                       const Take& take) const {
    constexpr int kInputRows = RidgePatch::kRows + 4;
    Sums sums[kInputRows];
    Gradients rows[kInputRows - 2];
#pragma unroll
    for (int y = 0; y < kInputRows; ++y) {
      sums[y] = sums_of(tile.row(patch.first_tile_row + y));
      if (y >= 2) rows[y - 2] = gradients(sums + y - 2, patch, y - 3);
      if (y < 4) continue;
      if (!patch.has_row(y - 4)) return;
      take(y - 4, find(rows + y - 4));
    }
  }

 private:
  static constexpr int kWords = kChunkBytes / 2 + 2;  ///< A thread's own, and one on either side.

  /// Sobel's two sets of taps, along one row.
  struct Sums {
    __half2 smoothed[kWords];
    __half2 slopes[kWords];
  };

  struct Gradients {
    __half2 x[kWords];
    __half2 y[kWords];
    std::uint32_t magnitudes[kWords];
  };

  static std::uint32_t in_both_halves(int threshold) { return std::min(threshold, 2048) * 0x10001; }

  static __device__ __forceinline__ __half2 both(float value) { return __float2half2_rn(value); }

  template <typename Row>
  static __device__ __forceinline__ Sums sums_of(const Row& row) {
    Sums sums;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      sums.smoothed[i] = as_halves(row.halves(i) + row.halves(i + 2) + 2 * row.halves(i + 1));
      sums.slopes[i] = __hsub2(as_halves(row.halves(i + 2)), as_halves(row.halves(i)));
    }
    return sums;
  }

  static __device__ __forceinline__ Gradients gradients(const Sums* three, const RidgePatch& patch,
                                                        int y) {
    const std::uint32_t row_inside = patch.has_row(y) ? ~0U : 0;
    Gradients row;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      row.x[i] =
          __hfma2(three[1].slopes[i], both(2), __hadd2(three[0].slopes[i], three[2].slopes[i]));
      row.y[i] = __hsub2(three[2].smoothed[i], three[0].smoothed[i]);
      const std::uint32_t inside = (patch.has_column(i - 1) ? 0xffff : 0) |
                                   (patch.has_column(i - 1 + kChunkBytes / 2) ? 0xffff0000 : 0);
      row.magnitudes[i] =
          as_word(__hadd2(__habs2(row.x[i]), __habs2(row.y[i]))) & inside & row_inside;
    }
    return row;
  }

  /// Has the sign of `Tangent` * `run` - 2^15 * `rise`. The tangent has too many bits for a half,
  /// so its last seven come in a second step; where they matter, the first is exact.
  template <int Tangent>
  static __device__ __forceinline__ __half2 flatness(const __half2& run, const __half2& rise) {
    constexpr int kFine = Tangent % 128;
    constexpr float kScale = 0.5F;  // Keeps the steeper tangent within a half's range.
    const __half2 coarse =
        __hfma2(run, both((Tangent - kFine) * kScale), __hmul2(rise, both(-32768 * kScale)));
    return __hfma2(run, both(kFine * kScale), coarse);
  }

  /// What the middle row's magnitudes at `i` must exceed to be a ridge, by OpenCV's rule.
  static __device__ __forceinline__ std::uint32_t rival_of(const Gradients* three, int i) {
    const auto at = [&](int dx, int dy) { return three[1 + dy].magnitudes[i + dx]; };
    const auto less_one = [](std::uint32_t word) {
      return as_word(__hsub2(as_halves(word), as_halves(0x10001)));
    };
    const auto choose = [](std::uint32_t mask, std::uint32_t set, std::uint32_t clear) {
      return (set & mask) | (clear & ~mask);
    };
    const __half2 run = __habs2(three[1].x[i]);
    const __half2 rise = __habs2(three[1].y[i]);
    // Where either is zero, a later choice overrules this one.
    const std::uint32_t signs_differ = __hlt2_mask(
        as_halves(as_word(three[1].x[i]) ^ (as_word(three[1].y[i]) & 0x80008000)), both(0));
    std::uint32_t rival =
        choose(signs_differ, higher(at(1, -1), at(-1, 1)), higher(at(-1, -1), at(1, 1)));
    rival = choose(__hgt2_mask(flatness<kTangent>(run, rise), both(0)),
                   higher(at(-1, 0), less_one(at(1, 0))), rival);
    return choose(__hlt2_mask(flatness<kSteepTangent>(run, rise), both(0)),
                  higher(at(0, -1), less_one(at(0, 1))), rival);
  }

  __device__ __forceinline__ Ridges find(const Gradients* three) const {
    std::uint32_t weak = 0;
    std::uint32_t strong = 0;
#pragma unroll
    for (int i = 1; i < kWords - 1; ++i) {
      const __half2 magnitude = as_halves(three[1].magnitudes[i]);
      const std::uint32_t bits = 0x10001U << (i - 1);
      weak |= __hgt2_mask(magnitude, as_halves(higher(rival_of(three, i), low_))) & bits;
      strong |= __hgt2_mask(magnitude, as_halves(high_)) & bits;
    }
    return {__byte_perm(weak, 0, 0x4420), __byte_perm(weak & strong, 0, 0x4420)};
  }

  std::uint32_t low_;
  std::uint32_t high_;
};

}  // namespace edgepipe::kernels::cuda
