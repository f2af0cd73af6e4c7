#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/jobs.hpp"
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
/// The nodes are followed by the bounds of those in each of a GPU's tiles.
std::vector<MeshNode> make_mesh(const PlaneShape& target,
                                const std::function<Point(Point)>& source_of);

/// From the target to the source. A pixel whose third coordinate is not positive lies beyond the
/// horizon, and gets the border.
struct Homography {
  float rows[3][3];
};

template <typename Map>
struct Mapping {
  Map map;
  Samples border;
};

/// Both sample as OpenCV's remap does with INTER_LINEAR and BORDER_CONSTANT, at a 32nd of a pixel.
void remap(const Stream& stream, const PlaneJobs& jobs,
           const PerPlane<Mapping<const MeshNode*>>& meshes);
void warp(const Stream& stream, const PlaneJobs& jobs,
          const PerPlane<Mapping<Homography>>& homographies);

namespace cuda {
decltype(kernels::remap) remap;
decltype(kernels::warp) warp;
}  // namespace cuda

}  // namespace edgepipe::kernels
