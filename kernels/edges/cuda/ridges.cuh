#pragma once

#include "kernels/cuda/tile.cuh"

/// What the two ways of finding Canny's ridges have in common. Each has a `walk(tile, patch, take)`
/// that calls `take(row, ridges)` for the rows of a thread's patch that lie in the picture.
namespace edgepipe::kernels::cuda {

/// Of 22.5 and 67.5 degrees, out of 2^15, as OpenCV has them.
inline constexpr int kTangent = 13573;
inline constexpr int kSteepTangent = 79109;

struct Thresholds {
  int low;
  int high;
};

/// A bit for each pixel of a span.
struct Ridges {
  std::uint32_t weak = 0;  ///< The strong ones too.
  std::uint32_t strong = 0;
};

/// A thread's span of several rows. Outside the picture there is no gradient.
struct RidgePatch {
  static constexpr int kRows = 8;

  PlaneShape picture;
  int left;
  int top;
  int first_tile_row;

  /// These count from the patch's corner.
  __device__ __forceinline__ bool has_row(int y) const {
    return static_cast<unsigned>(top + y) < static_cast<unsigned>(picture.height);
  }
  __device__ __forceinline__ bool has_column(int x) const {
    return static_cast<unsigned>(left + x) < static_cast<unsigned>(picture.width);
  }
};

}  // namespace edgepipe::kernels::cuda
