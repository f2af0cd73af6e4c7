#include "kernels/reorient.hpp"

#include <opencv2/core.hpp>

#include "kernels/copy.hpp"
#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/for_each_job.hpp"

namespace edgepipe::kernels {

void reorient(const Stream& stream, const PlaneJobs& jobs, Orientation orientation) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::reorient(stream, jobs, orientation);
  }
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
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
  });
}

}  // namespace edgepipe::kernels
