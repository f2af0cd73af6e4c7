#pragma once

#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// The arguments of OpenCV's Canny.
struct Canny {
  double low = 0;
  double high = 0;  ///< At least `low`.
  int size = 3;     ///< 3 or 5.
  bool l2 = false;
};

/// The room that `canny` needs to work in. It must start on a multiple of 16 bytes.
PlaneShape canny_scratch(const PlaneShape& picture);

/// For planes of one channel. A GPU follows an edge of any length in the same five launches.
void canny(const Stream& stream, const ConstPlane& source, const Plane& target, const Canny& edges,
           const Plane& scratch);

namespace cuda {
decltype(kernels::canny) canny;
}

}  // namespace edgepipe::kernels
