#include "runtime/step_clock.hpp"

#include <utility>

namespace edgepipe {

StepMarks::StepMarks(const Plan& plan, Device& device)
    : starts(plan.steps.size()), ends(plan.steps.size()) {
  for (auto& end : ends) end = device.create_event(EventUse::timing);
  for (const StepBatch& batch : plan.batches) {
    if (batch.first == 0 || batch.takes_turns)
      starts[batch.first] = device.create_event(EventUse::timing);
  }
}

void StepMarks::mark_start(std::size_t step, const Stream& stream) const {
  if (!starts.empty() && starts[step]) starts[step]->record(stream);
}

void StepMarks::mark_end(std::size_t step, const Stream& stream) const {
  if (!ends.empty()) ends[step]->record(stream);
}

StepClock::StepClock(Device& device, const Stream& stream)
    : reference_(device.create_event(EventUse::timing)) {
  reference_->record(stream);
  reference_->wait();
}

std::vector<StepTime> StepClock::read(StepMarks& marks) {
  const auto time_of = [&](const DeviceEvent& event) {
    return reference_time_ + event.since(*reference_);
  };
  std::vector<StepTime> times;
  times.reserve(marks.ends.size());
  for (std::size_t i = 0; i < marks.ends.size(); ++i) {
    times.push_back(
        {marks.starts[i] ? time_of(*marks.starts[i]) : times.back().end, time_of(*marks.ends[i])});
  }
  if (times.empty()) return times;
  // CUDA gives intervals as floats, which would blur a step's time an hour after one fixed event.
  std::swap(reference_, marks.starts.front());
  reference_time_ = times.front().start;
  return times;
}

}  // namespace edgepipe
