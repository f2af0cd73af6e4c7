#include "kernels/tones/lookup.hpp"

#include "kernels/cpu/for_each_job.hpp"

namespace edgepipe::kernels {

void lookup(const Stream& stream, const PlaneJobs& jobs) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::lookup(stream, jobs);
  }
  for (const PlaneJob& job : {jobs.main, jobs.chroma}) cpu::finish_job(job);
}

}  // namespace edgepipe::kernels
