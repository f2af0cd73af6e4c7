#pragma once

#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// The source is mirrored first, and then its rows become columns.
struct Orientation {
  bool mirrors_x = false;
  bool mirrors_y = false;
  bool transposes = false;
};

/// For planes of 1, 2 or 4 channels.
void reorient(const Stream& stream, const ConstPlane& source, const Plane& target,
              Orientation orientation);

namespace cuda {
decltype(kernels::reorient) reorient;
}

}  // namespace edgepipe::kernels
