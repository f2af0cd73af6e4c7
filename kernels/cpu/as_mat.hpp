#pragma once

#include <opencv2/core.hpp>

#include "base/plane.hpp"

namespace edgepipe::kernels::cpu {

/// The same pixels, not a copy. OpenCV has no read-only matrix type.
inline cv::Mat as_mat(const ConstPlane& plane) {
  return {plane.height, plane.width, CV_8UC(plane.channels), const_cast<std::uint8_t*>(plane.data),
          static_cast<std::size_t>(plane.stride)};
}

}  // namespace edgepipe::kernels::cpu
