#include "kernels/cpu/for_each_job.hpp"

#include <array>
#include <mutex>
#include <vector>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/parallel_rows.hpp"

namespace edgepipe::kernels::cpu {
namespace {

/// Equal neighbours go to different copies, so that one increment need not wait for the last.
/// OpenCV's calcHist is not used: its counts are floats, which are not exact at 8K.
class Counters {
 public:
  void count(const std::uint8_t* row, std::size_t samples) {
    for (std::size_t x = 0; x < samples; ++x) ++copies_[x % copies_.size()].bins[row[x]];
  }

  void add_to(Histogram& counts) const {
    for (const Histogram& copy : copies_) {
      for (int level = 0; level < kLevels; ++level) counts.bins[level] += copy.bins[level];
    }
  }

 private:
  std::array<Histogram, 4> copies_{};
};

void look_up(const cv::Mat& source, const LookupTable& table, const cv::Mat& target) {
  cv::LUT(source, as_mat({{kLevels, 1, 1}, table.values, kLevels}), target);
}

ConstPlane looked_up(const ConstPlane& source, const LookupTable& table) {
  thread_local std::vector<std::uint8_t> memory;
  if (memory.size() < source.samples()) memory.resize(source.samples());
  const Plane mapped{source, memory.data(), source.row_samples()};
  look_up(as_mat(source), table, as_mat(mapped));
  return mapped;
}

}  // namespace

void finish_job(const PlaneJob& job) {
  const Folded& folded = job.folded;
  if (folded.counts == nullptr) {
    if (folded.after != nullptr) look_up(as_mat(job.source), *folded.after, as_mat(job.target));
    return;
  }
  const ConstPlane counted = folded.after != nullptr ? ConstPlane(job.target) : job.source;
  std::mutex merging;
  parallel_rows(counted.height, [&](int begin, int end) {
    Counters counters;
    // Row by row, so that each is counted while it is in the cache.
    for (int y = begin; y < end; ++y) {
      if (folded.after != nullptr)
        look_up(as_mat(job.source).row(y), *folded.after, as_mat(job.target).row(y));
      counters.count(counted.row(y), counted.row_samples());
    }
    const std::scoped_lock lock(merging);
    counters.add_to(*folded.counts);
  });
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
