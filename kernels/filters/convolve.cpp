#include "kernels/filters/convolve.hpp"

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/filters/cpu/convolve.hpp"

namespace edgepipe::kernels {

void convolve(const Stream& stream, const PlaneJobs& jobs,
              const PerPlane<Convolution>& convolutions) {
  if (stream.launch([&] { cuda::convolve(stream, jobs, convolutions); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::convolve(source, target, convolutions.of(source.channels));
  });
}

}  // namespace edgepipe::kernels
