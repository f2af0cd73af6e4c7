#pragma once

#include "kernels/cuda/row_taps.cuh"
#include "kernels/edges/cuda/ridges.cuh"
#include "kernels/filters/sobel.hpp"

namespace edgepipe::kernels::cuda {

/// For any aperture and norm.
template <int Size, bool L2>
class RidgesInIntegers {
 public:
  static constexpr int kSize = Size;

  explicit RidgesInIntegers(Thresholds thresholds) : thresholds_(thresholds) {
    for (int y = 0; y < Size; ++y) {
      int for_x[Size];
      int for_y[Size];
      for (int x = 0; x < Size; ++x) {
        for_x[x] = Sobel::smoothing(Size, y) * Sobel::derivative(Size, x);
        for_y[x] = Sobel::derivative(Size, y) * Sobel::smoothing(Size, x);
      }
      for_x_[y] = {for_x, Size};
      for_y_[y] = {for_y, Size};
    }
  }

  template <typename Tile, typename Take>
  __device__ __forceinline__ void walk(const Tile& tile, const RidgePatch& patch,
                                       const Take& take) const {
    Magnitudes rows = {};
    Gradients middle{};
#pragma unroll 1
    for (int y = -2; y < RidgePatch::kRows && (y < 0 || patch.has_row(y)); ++y) {
      const Gradients below = gradients(tile, patch.first_tile_row + y + 2);
#pragma unroll
      for (int x = 0; x < kColumns; ++x) {
        rows[0][x] = rows[1][x];
        rows[1][x] = rows[2][x];
        rows[2][x] = L2 ? below.x[x] * below.x[x] + below.y[x] * below.y[x]
                        : abs(below.x[x]) + abs(below.y[x]);
      }
      if (!patch.has_row(y + 1) || !patch.has_column(-1) || !patch.has_column(kChunkBytes)) {
#pragma unroll
        for (int x = 0; x < kColumns; ++x) {
          if (!patch.has_row(y + 1) || !patch.has_column(x - 1)) rows[2][x] = 0;
        }
      }
      if (y >= 0) take(y, find(rows, middle));
      middle = below;
    }
  }

 private:
  static constexpr int kColumns = kChunkBytes + 2;  ///< A thread's own, and one on either side.

  using Magnitudes = int[3][kColumns];

  struct Gradients {
    int x[kColumns];
    int y[kColumns];
  };

  template <typename Tile>
  __device__ __forceinline__ Gradients gradients(const Tile& tile, int top) const {
    Gradients sums{};
#pragma unroll
    for (int y = 0; y < Size; ++y) {
      const auto row = tile.row(top + y);
#pragma unroll
      for (int x = 0; x < kColumns; ++x) {
        sums.x[x] = for_x_[y].apply(row, x, sums.x[x]);
        if (y != Size / 2) sums.y[x] = for_y_[y].apply(row, x, sums.y[x]);
      }
    }
    return sums;
  }

  /// What the magnitude at `x` of the middle row must exceed to be a ridge, by OpenCV's rule.
  static __device__ __forceinline__ int rival_of(const Magnitudes& rows, int x, int gx, int gy) {
    const int rise = abs(gy) << 15;
    int rival =
        (gx ^ gy) < 0 ? max(rows[0][x + 1], rows[2][x - 1]) : max(rows[0][x - 1], rows[2][x + 1]);
    if (rise < abs(gx) * kTangent) rival = max(rows[1][x - 1], rows[1][x + 1] - 1);
    if (rise > abs(gx) * kSteepTangent) rival = max(rows[0][x], rows[2][x] - 1);
    return rival;
  }

  __device__ __forceinline__ Ridges find(const Magnitudes& rows, const Gradients& middle) const {
    Ridges ridges;
#pragma unroll
    for (int x = kChunkBytes; x > 0; --x) {
      const int rival = rival_of(rows, x, middle.x[x], middle.y[x]);
      // Each comparison is the sign of a difference, shifted in from below.
      ridges.weak = __funnelshift_l(max(rival, thresholds_.low) - rows[1][x], ridges.weak, 1);
      ridges.strong = __funnelshift_l(thresholds_.high - rows[1][x], ridges.strong, 1);
    }
    ridges.strong &= ridges.weak;
    return ridges;
  }

  Thresholds thresholds_;
  RowTaps<Size> for_x_[Size];
  RowTaps<Size> for_y_[Size];
};

}  // namespace edgepipe::kernels::cuda
