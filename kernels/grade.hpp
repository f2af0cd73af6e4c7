#pragma once

#include <cstdint>
#include <span>

#include "base/plane.hpp"
#include "kernels/color_transform.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// A table for each of red, green and blue.
struct Curves {
  std::uint8_t values[3][256];
};

/// Where each level of red, green and blue falls in a cube of colours.
struct CubeAxes {
  static constexpr int kWhole = 4096;

  struct alignas(4) Place {
    std::uint16_t index;   ///< Not the last.
    std::uint16_t weight;  ///< Of the next, out of `kWhole`.
  };

  Place places[3][256];
};

struct alignas(8) CubeNode {
  static constexpr int kLevel = 8;  ///< What one level counts.

  std::int16_t rgb[3];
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
