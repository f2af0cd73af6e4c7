#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/plane.hpp"
#include "kernels/pixel.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// In pixels, with each pixel's centre at its index.
struct Point {
  double x;
  double y;
};

/// Where every eighth pixel of every eighth row comes from. Those between are interpolated, which
/// takes an eighth of a byte for each, against eight bytes for a map of floats.
struct alignas(8) MeshNode {
  static constexpr int kSpacing = 8;
  static constexpr int kPixel = 256;
  static constexpr std::int32_t kNowhere = INT32_MIN;

  std::int32_t x;
  std::int32_t y;
};

/// Around a node that is not a number, or is far outside any picture, the target gets the border.
std::vector<MeshNode> make_mesh(const PlaneShape& target,
                                const std::function<Point(Point)>& source_of);

/// From the target to the source. A pixel whose third coordinate is not positive lies beyond the
/// horizon, and gets the border.
struct Homography {
  float rows[3][3];
};

/// Both sample as OpenCV's remap does with INTER_LINEAR and BORDER_CONSTANT, at a 32nd of a pixel.
/// They take planes of 1, 2 or 4 channels.
void remap(const Stream& stream, const ConstPlane& source, const Plane& target,
           const MeshNode* mesh, Samples border);
void warp(const Stream& stream, const ConstPlane& source, const Plane& target,
          const Homography& homography, Samples border);

}  // namespace edgepipe::kernels
