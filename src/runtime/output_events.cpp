#include "runtime/output_events.hpp"

#include <utility>

#include "base/text.hpp"

namespace edgepipe {
namespace {

Event standing_of(const OutputStatus& status) {
  Event event{.kind = Event::Kind::recovered,
              .date = std::chrono::system_clock::now(),
              .error = status.error.empty() ? status.alarm : status.error};
  if (!status.alarm.empty()) event.kind = Event::Kind::alarm;
  if (!status.error.empty()) event.kind = Event::Kind::failed;
  if (tells_of_full_disk(event.error)) event.kind = Event::Kind::disk_full;
  return event;
}

}  // namespace

std::vector<Result> OutputEvents::changes_in(const std::vector<LaneStatus>& lanes) {
  std::vector<Result> events;
  for (const LaneStatus& lane : lanes) {
    const FrameTime now{lane.frames_in(), lane.measured.position, {}, Clock::now()};
    for (const LaneStatus::Destination& output : lane.outputs) {
      const Event event = standing_of(output.status);
      Event::Kind& known = troubles_.try_emplace(output.name, Event::Kind::recovered).first->second;
      if (std::exchange(known, event.kind) != event.kind)
        events.push_back({output.name, now, event});
    }
  }
  return events;
}

}  // namespace edgepipe
