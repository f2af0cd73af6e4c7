#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <vector>

#include "base/time.hpp"
#include "runtime/executor.hpp"
#include "runtime/report.hpp"

namespace edgepipe {

/// How long frames took from the decoder to the outputs.
struct Latencies {
  /// The buckets' upper ends, in seconds. One more takes the rest.
  static constexpr std::array kBounds{0.0005, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02,
                                      0.05,   0.1,   0.2,   0.5,   1.0,   2.0};

  std::array<std::int64_t, kBounds.size() + 1> counts{};
  Duration total{};
};

struct Measurements {
  std::int64_t frames_fed = 0;
  std::int64_t frames_delivered = 0;
  Duration position{};  ///< The end of the latest frame.
  double fps = 0;       ///< Over the last few seconds.
  std::uint64_t gpu_copied_bytes = 0;
  std::uint64_t cpu_copied_bytes = 0;  ///< By the plan's steps.
  Latencies latencies;
  std::vector<TimeReport> stages;
  std::vector<TimeReport> other_steps;
};

/// Counts and times one source's frames, across its plans. Safe to use from several threads.
class Meter {
 public:
  void count_fed();

  /// The next frames to be delivered are this plan's. Stages that it lacks are forgotten.
  void begin(const Plan& plan, MemoryMode mode);

  /// For when the frame has been handed to the outputs.
  void count_delivered(const FinishedFrame& frame);

  Measurements read() const;

 private:
  /// Not for a frame without times, such as a snapshot's, which would lower the means.
  void count_times(const std::vector<StepTime>& times);

  mutable std::mutex mutex_;
  Measurements totals_;
  std::vector<TimeReport*> by_step_;
  std::size_t transferred_bytes_ = 0;
  bool is_on_cpu_ = false;
  std::deque<Clock::time_point> recent_arrivals_;
};

}  // namespace edgepipe
