#pragma once

#include <chrono>
#include <cmath>
#include <optional>

#include "base/format.hpp"
#include "base/frame.hpp"

namespace edgepipe {

/// Numbers a source's frames and counts their times from the first. Muxers need times that
/// increase, so one that is missing or repeated becomes the end of the frame before.
class FrameClock {
 public:
  using Time = std::chrono::nanoseconds;

  /// Stamps that go back by more have started anew, as where recordings were joined.
  static constexpr std::chrono::milliseconds kReset{500};

  /// The next stamp starts anew, and follows on from the last frame.
  void restart() { offset_.reset(); }

  /// For when the first frames are skipped: this is the stamp that the first had.
  void start_from(Time stamp) { offset_ = last_.origin = stamp; }

  FrameTime next(std::optional<Time> stamp, std::optional<Time> duration, Fraction frame_rate) {
    FrameTime time{last_.index + 1, last_.start + last_.duration, duration.value_or(Time{})};
    time.origin = time.index == 0 && !offset_ ? stamp.value_or(Time{}) : last_.origin;
    if (time.duration <= Time{}) time.duration = usual_duration(frame_rate, time.index);
    if (!stamp) return last_ = time;

    if (!offset_ || (last_stamp_ && *stamp < *last_stamp_ - kReset)) offset_ = *stamp - time.start;
    if (*stamp - *offset_ > last_.start) {
      time.start = *stamp - *offset_;
    } else if (stamp > last_stamp_) {
      time.start -= last_.duration / 2;  // To fall back into step with the stamps, and the sound.
    }
    last_stamp_ = stamp;
    return last_ = time;
  }

 private:
  /// Rounded so that the sum does not drift.
  static Time usual_duration(Fraction frame_rate, std::int64_t index) {
    const auto time_of = [each = 1e9 / stated_or_assumed(frame_rate).value()](std::int64_t frame) {
      return Time(std::llround(static_cast<double>(frame) * each));
    };
    return time_of(index + 1) - time_of(index);
  }

  FrameTime last_{.index = -1};
  std::optional<Time> offset_;
  std::optional<Time> last_stamp_;
};

}  // namespace edgepipe
