#pragma once

#include "kernels/jobs.hpp"
#include "kernels/pixel.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// (|gx| + |gy|) times `scale`, rounded to even and saturated, from OpenCV's Sobel derivatives.
struct Sobel {
  int size = 3;  ///< 3 or 5.
  bool along_x = true;
  bool along_y = true;
  float scale = 1;

  static EDGEPIPE_HOST_DEVICE int smoothing(int size, int tap) {
    constexpr int kTaps[2][5] = {{1, 2, 1}, {1, 4, 6, 4, 1}};
    return kTaps[size / 5][tap];
  }

  static EDGEPIPE_HOST_DEVICE int derivative(int size, int tap) {
    constexpr int kTaps[2][5] = {{-1, 0, 1}, {-1, -2, 0, 2, 1}};
    return kTaps[size / 5][tap];
  }

  EDGEPIPE_HOST_DEVICE float unrounded(int gx, int gy) const {
    return static_cast<float>(absolute(gx) + absolute(gy)) * scale;
  }
};

/// For planes of one channel.
void sobel(const Stream& stream, const PlaneJobs& jobs, const Sobel& edges);

namespace cuda {
decltype(kernels::sobel) sobel;
}

}  // namespace edgepipe::kernels
