#pragma once

#include <cstdint>
#include <span>

#include "base/plane.hpp"
#include "kernels/color/color_transform.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// A table for each of red, green and blue.
struct Curves {
  std::uint8_t values[3][256];
};

/// Where each level of red, green and blue falls in a cube of colours.
struct CubeAxes {
  static constexpr int kWhole = 4096;

  /// The node is not the last. The weight is that of the next, out of `kWhole`.
  static std::uint32_t place(int node, int weight) { return weight * 0x10000 + node; }

  std::uint32_t places[3][256];
};

struct alignas(8) CubeNode {
  static constexpr int kLevel = 8;  ///< What one level counts.

  static constexpr int kRedBias = 0x8000;

  /// Each must fit 16 bits, with its sign.
  static CubeNode of(int red, int green, int blue) {
    return {green * 0x10000 + red + kRedBias, blue};
  }

  std::int32_t green_and_red;
  std::int32_t blue;
};

/// Is interpolated in tetrahedra. Red changes fastest from node to node.
struct Cube {
  const CubeAxes* axes;
  const CubeNode* nodes;
  int size;
};

/// Changes the RGB of an rgba plane, or of nv12's two, in one pass. nv12 gets what `nv12_to_rgb`,
/// the change and `rgb_to_nv12` would give.
void grade(const Stream& stream, std::span<const ConstPlane> source, std::span<const Plane> target,
           YuvEncoding encoding, const Curves* curves);
void grade(const Stream& stream, std::span<const ConstPlane> source, std::span<const Plane> target,
           YuvEncoding encoding, const Cube& cube);

/// The gains, from a quarter to four, that make the mean of a few rgba pixels gray.
void gray_world_curves(const Stream& stream, const ConstPlane& thumbnail, Curves* curves);

}  // namespace edgepipe::kernels
