#include "kernels/geometry/remap.hpp"

#include <cmath>

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/geometry/cpu/remap.hpp"
#include "kernels/geometry/remap_patches.hpp"

namespace edgepipe::kernels {
namespace {

void append_bounds(const PlaneShape& target, std::vector<MeshNode>& mesh) {
  const int columns = mesh_nodes(target.width);
  const int rows = mesh_nodes(target.height);
  const int across = RemapTile::kBytes / target.channels / MeshNode::kSpacing;
  const int down = RemapTile::kRows / MeshNode::kSpacing;
  for (int top = 0; top < rows - 1; top += down) {
    for (int left = 0; left < columns - 1; left += across) {
      MeshNode least = mesh[top * columns + left];
      MeshNode most = least;
      for (int row = top; row <= smaller(top + down, rows - 1); ++row) {
        for (int column = left; column <= smaller(left + across, columns - 1); ++column) {
          const MeshNode node = mesh[row * columns + column];
          least = {smaller(least.x, node.x), smaller(least.y, node.y)};
          most = {larger(most.x, node.x), larger(most.y, node.y)};
        }
      }
      mesh.insert(mesh.end(), {least, most});
    }
  }
}

}  // namespace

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
  append_bounds(target, mesh);
  return mesh;
}

void remap(const Stream& stream, const PlaneJobs& jobs,
           const PerPlane<Mapping<const MeshNode*>>& meshes) {
  if (stream.launch([&] { cuda::remap(stream, jobs, meshes); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::remap(source, target, meshes.of(target.channels));
  });
}

void warp(const Stream& stream, const PlaneJobs& jobs,
          const PerPlane<Mapping<Homography>>& homographies) {
  if (stream.launch([&] { cuda::warp(stream, jobs, homographies); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::warp(source, target, homographies.of(target.channels));
  });
}

}  // namespace edgepipe::kernels
