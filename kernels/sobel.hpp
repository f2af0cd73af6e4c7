#pragma once

#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// (|gx| + |gy|) times `scale`, rounded to even and saturated, from OpenCV's Sobel derivatives.
struct Sobel {
  int size = 3;  ///< 3 or 5.
  bool along_x = true;
  bool along_y = true;
  float scale = 1;

  EDGEPIPE_HOST_DEVICE float unrounded(int gx, int gy) const {
    return static_cast<float>((gx < 0 ? -gx : gx) + (gy < 0 ? -gy : gy)) * scale;
  }
};

/// For planes of one channel.
void sobel(const Stream& stream, const ConstPlane& source, const Plane& target, const Sobel& edges);

namespace cuda {
decltype(kernels::sobel) sobel;
}

}  // namespace edgepipe::kernels
