#include "kernels/box.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"

namespace edgepipe::kernels {

void box(const Stream& stream, const ConstPlane& source, const Plane& target, int size) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::box(stream, source, target, size);
  }
  cv::blur(cpu::as_mat(source), cpu::as_mat(target), {size, size});
}

}  // namespace edgepipe::kernels
