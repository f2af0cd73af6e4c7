#include "kernels/reorient.hpp"

#include <opencv2/core.hpp>

#include "kernels/copy.hpp"
#include "kernels/cpu/as_mat.hpp"

namespace edgepipe::kernels {

void reorient(const Stream& stream, const ConstPlane& source, const Plane& target,
              Orientation orientation) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::reorient(stream, source, target, orientation);
  }
  auto [mirrors_x, mirrors_y, transposes] = orientation;
  const cv::Mat result = cpu::as_mat(target);
  if (transposes) {
    cv::transpose(cpu::as_mat(source), result);
    std::swap(mirrors_x, mirrors_y);
  } else {
    copy(stream, source, target);
  }
  if (mirrors_x) cv::flip(result, result, 1);
  if (mirrors_y) cv::flip(result, result, 0);
}

}  // namespace edgepipe::kernels
