#include "kernels/cpu/for_each_job.hpp"

#include <mutex>
#include <vector>

#include "kernels/cpu/counters.hpp"
#include "kernels/cpu/look_up.hpp"
#include "kernels/cpu/parallel_rows.hpp"

namespace edgepipe::kernels::cpu {
namespace {

ConstPlane looked_up(const ConstPlane& source, const LookupTable& table) {
  thread_local std::vector<std::uint8_t> memory;
  if (memory.size() < source.samples()) memory.resize(source.samples());
  const Plane mapped{source, memory.data(), source.row_samples()};
  look_up(source, table, mapped);
  return mapped;
}

void add_counts(const ConstPlane& plane, Histogram& counts) {
  std::mutex merging;
  parallel_rows(plane.height, [&](int begin, int end) {
    Counters counters;
    for (int y = begin; y < end; ++y) counters.count(plane.row(y), plane.row_samples());
    const std::scoped_lock lock(merging);
    counters.add_to(counts);
  });
}

}  // namespace

void finish_job(const PlaneJob& job) {
  const Folded& folded = job.folded;
  if (folded.after != nullptr) look_up(job.source, *folded.after, job.target);
  if (folded.counts != nullptr)
    add_counts(folded.after != nullptr ? ConstPlane(job.target) : job.source, *folded.counts);
}

void for_each_job(const PlaneJobs& jobs,
                  const std::function<void(const ConstPlane&, const Plane&)>& make) {
  for (const PlaneJob& job : {jobs.main, jobs.chroma}) {
    if (job.is_empty()) continue;
    const LookupTable* before = job.folded.before;
    make(before != nullptr ? looked_up(job.source, *before) : job.source, job.target);
    finish_job({job.target, job.target, job.folded});
  }
}

}  // namespace edgepipe::kernels::cpu
