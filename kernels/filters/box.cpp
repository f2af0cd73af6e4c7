#include "kernels/filters/box.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/for_each_job.hpp"

namespace edgepipe::kernels {

void box(const Stream& stream, const PlaneJobs& jobs, int size) {
  if (stream.launch([&] { cuda::box(stream, jobs, size); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cv::blur(cpu::as_mat(source), cpu::as_mat(target), {size, size});
  });
}

}  // namespace edgepipe::kernels
