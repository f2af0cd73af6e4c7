#include "kernels/median.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"

namespace edgepipe::kernels {

void median(const Stream& stream, const ConstPlane& source, const Plane& target, int size) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::median(stream, source, target, size);
  }
  cv::medianBlur(cpu::as_mat(source), cpu::as_mat(target), size);
}

}  // namespace edgepipe::kernels
