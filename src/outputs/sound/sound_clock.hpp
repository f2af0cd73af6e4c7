#pragma once

#include <optional>

#include "base/frame.hpp"
#include "sources/source_tap.hpp"

namespace edgepipe {

/// Finds where a camera's sound belongs on its video's timeline. It goes by their stamps. Where the
/// two clocks drift apart, it keeps the sound as much later in arriving as it was at first.
class SoundClock {
 public:
  /// For each frame.
  void follow(const FrameTime& frame);

  /// Nothing before the first frame.
  std::optional<Duration> place(const SoundSamples& sound);

 private:
  void correct_drift();

  std::optional<Duration> offset_;  ///< From the video's stamps to its times.
  Duration video_lag_{};            ///< From the latest frame's time to its arrival.
  Duration drift_{};
  Duration jump_{};  ///< For as long as the sound's stamps are nowhere near the video's.

  // The least lags within a window are free of the network's jitter.
  std::optional<Clock::time_point> window_end_;
  int windows_ = 0;
  std::optional<Duration> least_video_lag_;
  std::optional<Duration> least_sound_lag_;
  std::optional<Duration> usual_difference_;
};

}  // namespace edgepipe
