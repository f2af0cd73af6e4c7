#pragma once

#include "stages/support/event_detector.hpp"

namespace edgepipe::test {

inline std::unique_ptr<HostStage> event_detector(Duration min_duration, Duration cooldown) {
  Arguments keys;
  keys.set("min_duration", to_seconds(min_duration));
  keys.set("cooldown", to_seconds(cooldown));
  std::unique_ptr<HostStage> detector = make_event_detector();
  detector->set_keys(keys);
  return detector;
}

/// Of ten frames a second.
inline Result objects_at(int frame, bool is_seen) {
  return {{}, {frame, frame * std::chrono::milliseconds(100)}, Objects(is_seen ? 1 : 0)};
}

}  // namespace edgepipe::test
