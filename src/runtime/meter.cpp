#include "runtime/meter.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "graph/costs.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kRateWindow{3};

/// An entry for each name, with what `old` has counted under it.
std::vector<TimeReport> carried_over(const std::vector<TimeReport>& old,
                                     const std::vector<std::string>& names) {
  std::vector<TimeReport> times;
  for (const std::string& name : names) {
    if (find_named(times, name) != nullptr) continue;
    const TimeReport* before = find_named(old, name);
    times.push_back(before != nullptr ? *before : TimeReport{name});
  }
  return times;
}

}  // namespace

void Meter::count_fed() {
  const std::scoped_lock lock(mutex_);
  ++totals_.frames_fed;
}

void Meter::begin(const Plan& plan, MemoryMode mode) {
  // A step may also measure for a stage of the next lane.
  const auto is_of_stage = [&](const Step& step) {
    return find_named(plan.stages, step.owner) != nullptr;
  };
  std::vector<std::string> others;
  for (const Step& step : plan.steps) {
    if (!is_of_stage(step)) others.push_back(step.label());
  }
  const std::scoped_lock lock(mutex_);
  totals_.stages = carried_over(totals_.stages, names_of(plan.stages));
  totals_.other_steps = carried_over(totals_.other_steps, others);
  by_step_.clear();
  for (const Step& step : plan.steps) {
    by_step_.push_back(
        find_named(is_of_stage(step) ? totals_.stages : totals_.other_steps, step.label()));
  }
  transferred_bytes_ = costs_of(plan).transferred_bytes;
  is_on_cpu_ = mode == MemoryMode::host;
}

void Meter::count_delivered(const FinishedFrame& frame) {
  const Duration latency = Clock::now() - frame.time.received;
  const auto* bucket = std::ranges::lower_bound(Latencies::kBounds, to_seconds(latency));

  const std::scoped_lock lock(mutex_);
  ++totals_.frames_delivered;
  totals_.position = frame.time.start + frame.time.duration;
  (is_on_cpu_ ? totals_.cpu_copied_bytes : totals_.gpu_copied_bytes) += transferred_bytes_;
  ++totals_.latencies.counts.at(bucket - Latencies::kBounds.begin());
  totals_.latencies.total += latency;
  if (frame.step_times.size() == by_step_.size()) count_times(frame.step_times);
  recent_arrivals_.push_back(frame.time.received);
  while (recent_arrivals_.size() > 2 &&
         recent_arrivals_.front() < frame.time.received - kRateWindow) {
    recent_arrivals_.pop_front();
  }
}

void Meter::count_times(const std::vector<StepTime>& times) {
  for (TimeReport& stage : totals_.stages) ++stage.frames;
  for (TimeReport& step : totals_.other_steps) ++step.frames;
  for (std::size_t i = 0; i < times.size(); ++i) by_step_[i]->total += times[i].length();
}

Measurements Meter::read() const {
  const std::scoped_lock lock(mutex_);
  Measurements measurements = totals_;
  if (recent_arrivals_.size() < 2) return measurements;
  const Duration interval =
      (recent_arrivals_.back() - recent_arrivals_.front()) / (recent_arrivals_.size() - 1);
  const bool has_stopped = Clock::now() - recent_arrivals_.back() > kRateWindow + interval;
  if (!has_stopped && interval > Duration{}) measurements.fps = 1 / to_seconds(interval);
  return measurements;
}

}  // namespace edgepipe
