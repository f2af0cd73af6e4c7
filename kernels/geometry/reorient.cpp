#include "kernels/geometry/reorient.hpp"

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/geometry/cpu/reorient.hpp"

namespace edgepipe::kernels {

void reorient(const Stream& stream, const PlaneJobs& jobs, Orientation orientation) {
  if (stream.launch([&] { cuda::reorient(stream, jobs, orientation); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::reorient(source, target, orientation);
  });
}

}  // namespace edgepipe::kernels
