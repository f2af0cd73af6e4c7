#pragma once

#include <chrono>
#include <optional>

#include "base/format.hpp"
#include "base/frame.hpp"

namespace edgepipe {

/// Numbers a source's frames and counts their times from the first. A time that is missing, or not
/// later than the last, becomes the end of the frame before: muxers need times that increase.
class FrameClock {
 public:
  using Time = std::chrono::nanoseconds;

  /// The next stamp starts anew, and follows on from the last frame.
  void restart() { origin_.reset(); }

  FrameTime next(std::optional<Time> stamp, std::optional<Time> duration, Fraction frame_rate) {
    FrameTime time{last_.index + 1, last_.start + last_.duration, duration.value_or(Time{})};
    if (stamp && !origin_) origin_ = *stamp - time.start;
    if (stamp && origin_ && *stamp - *origin_ > last_.start) time.start = *stamp - *origin_;
    if (time.duration <= Time{}) {
      const Fraction rate = stated_or_assumed(frame_rate);
      time.duration = Time(std::chrono::seconds(rate.denominator)) / rate.numerator;
    }
    return last_ = time;
  }

 private:
  FrameTime last_{.index = -1};
  std::optional<Time> origin_;
};

}  // namespace edgepipe
