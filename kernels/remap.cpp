#include "kernels/remap.hpp"

#include <cmath>

#include "kernels/for_each_patch.hpp"
#include "kernels/remap_patches.hpp"

namespace edgepipe::kernels {

std::vector<MeshNode> make_mesh(const PlaneShape& target,
                                const std::function<Point(Point)>& source_of) {
  constexpr double kFarthest = 1 << 15;  // Keeps `Slope` within 32 bits.
  const auto fixed_point = [](double value) {
    return static_cast<std::int32_t>(std::lrint(value * MeshNode::kPixel));
  };
  std::vector<MeshNode> mesh;
  for (int row = 0; row < mesh_nodes(target.height); ++row) {
    for (int column = 0; column < mesh_nodes(target.width); ++column) {
      const auto [x, y] =
          source_of({1.0 * column * MeshNode::kSpacing, 1.0 * row * MeshNode::kSpacing});
      const bool is_somewhere = std::abs(x) < kFarthest && std::abs(y) < kFarthest;
      mesh.push_back(is_somewhere ? MeshNode{fixed_point(x), fixed_point(y)}
                                  : MeshNode{MeshNode::kNowhere, 0});
    }
  }
  return mesh;
}

void remap(const Stream& stream, const ConstPlane& source, const Plane& target,
           const MeshNode* mesh, Samples border) {
  with_channels(source.channels, [&](auto channels) {
    for_each_patch(stream, target, Remap<channels()>{{source, border}, target, mesh});
  });
}

void warp(const Stream& stream, const ConstPlane& source, const Plane& target,
          const Homography& homography, Samples border) {
  with_channels(source.channels, [&](auto channels) {
    for_each_patch(stream, target, Warp<channels()>{{source, border}, target, homography});
  });
}

}  // namespace edgepipe::kernels
