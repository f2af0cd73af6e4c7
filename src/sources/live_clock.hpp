#pragma once

#include <algorithm>
#include <optional>

#include "base/frame.hpp"
#include "base/time.hpp"

namespace edgepipe {

/// Puts the frames of one connection after another on a single timeline. It keeps a camera's own
/// spacing, which is free of the network's jitter, for as long as that agrees with when the frames
/// arrive: cameras' clocks jump and drift, and some stamp 30 frames a second while they send 15.
class LiveClock {
 public:
  /// The next frame is a connection's first.
  void restart() { offset_.reset(); }

  FrameTime next(FrameTime time) {
    if (!origin_) origin_ = time.received;
    const Duration arrival = time.received - *origin_;
    if (!offset_) first_index_ = last_.index + 1;
    // Times may have run ahead of arrivals, and the first frames must not be squeezed for that.
    Duration offset =
        offset_.value_or(std::max(arrival, last_.start + last_.duration) - time.start);

    const Duration error = arrival - (time.start + offset);
    const bool jumped = std::chrono::abs(error) > kJump;
    offset += jumped ? error : (error - std::clamp<Duration>(error, -kJitter, kJitter)) / kSlew;
    offset_ = offset;

    time.index += first_index_;
    time.start = std::max<Duration>(time.start + offset, last_.start + kLeastStep);
    return last_ = time;
  }

  /// Where a frame that came now would be.
  FrameTime present() const {
    const Clock::time_point now = Clock::now();
    return {.index = last_.index + 1, .start = now - origin_.value_or(now), .received = now};
  }

 private:
  static constexpr std::chrono::milliseconds kJitter{200};
  static constexpr std::chrono::seconds kJump{1};
  static constexpr int kSlew = 8;  ///< Frames over which drift is taken out.

  /// Matroska counts in these.
  static constexpr std::chrono::milliseconds kLeastStep{1};

  std::optional<Clock::time_point> origin_;
  std::optional<Duration> offset_;
  std::int64_t first_index_ = 0;
  FrameTime last_{.index = -1, .start = -kLeastStep};
};

}  // namespace edgepipe
