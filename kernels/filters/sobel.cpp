#include "kernels/filters/sobel.hpp"

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/filters/cpu/sobel.hpp"

namespace edgepipe::kernels {

void sobel(const Stream& stream, const PlaneJobs& jobs, const Sobel& edges) {
  if (stream.launch([&] { cuda::sobel(stream, jobs, edges); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::sobel(source, target, edges);
  });
}

}  // namespace edgepipe::kernels
