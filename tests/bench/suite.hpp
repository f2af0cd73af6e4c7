#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/bench/rig.hpp"

namespace edgepipe::bench {

/// Registers measurements with Google Benchmark, and keeps their medians for the summaries.
class Suite {
 public:
  /// Runs `count` repeats, and gives the seconds that they took together.
  struct Batch {
    int count;
    std::function<double()> run;
  };

  /// `prepare` runs only if the benchmark is selected. It checks the result, and throws if wrong.
  void add(const std::string& name, const std::function<Batch()>& prepare);

  /// Microseconds for one repeat; 0 if it was not measured.
  double median(const std::string& name) const;

  int failures() const { return failures_; }

 private:
  std::map<std::string, double> medians_;
  int failures_ = 0;
};

/// Each registers its benchmarks, and returns what prints their summary.
std::function<void()> add_kernel_benchmarks(Suite& suite, const Rig& rig,
                                            const std::vector<TestPicture>& pictures);
std::function<void()> add_overlap_benchmarks(Suite& suite, const Rig& rig, cv::Size size);
std::function<void()> add_pipeline_benchmarks(Suite& suite, const Rig& rig, const cv::Mat& picture);

/// Prints its own table: it takes percentiles, not a time for each repeat.
void run_live_benchmark(const Rig& rig, std::chrono::seconds length);

}  // namespace edgepipe::bench
