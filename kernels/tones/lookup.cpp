#include "kernels/tones/lookup.hpp"

#include "kernels/cpu/for_each_job.hpp"

namespace edgepipe::kernels {

void lookup(const Stream& stream, const PlaneJobs& jobs) {
  if (stream.launch([&] { cuda::lookup(stream, jobs); })) return;
  for (const PlaneJob& job : {jobs.main, jobs.chroma}) cpu::finish_job(job);
}

}  // namespace edgepipe::kernels
