#include "outputs/sound/sound_clock.hpp"

#include <algorithm>

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kDriftWindow{5};
constexpr int kSettlingWindows = 3;  // RTCP's first reports may still move a track.

/// A thousandth is ten times what a poor crystal drifts by.
constexpr Duration kLargestCorrection = Duration(kDriftWindow) / 1000;
constexpr Duration kLagNoise = std::chrono::milliseconds(10);

void keep_least(std::optional<Duration>& least, Duration lag) {
  least = std::min(least.value_or(lag), lag);
}

}  // namespace

void SoundClock::follow(const FrameTime& frame) {
  offset_ = frame.start - frame.stamp;
  video_lag_ = frame.received.time_since_epoch() - frame.start;
  keep_least(least_video_lag_, video_lag_);
  if (!window_end_) window_end_ = frame.received + kDriftWindow;
  if (frame.received < *window_end_) return;
  if (++windows_ > kSettlingWindows) correct_drift();
  window_end_.reset();
  least_video_lag_.reset();
  least_sound_lag_.reset();
}

void SoundClock::correct_drift() {
  if (!least_sound_lag_ || !least_video_lag_) return;
  const Duration difference = *least_sound_lag_ - *least_video_lag_;
  if (!usual_difference_) usual_difference_ = difference;
  const Duration error = difference - *usual_difference_;
  drift_ += std::clamp(error - std::clamp(error, -kLagNoise, kLagNoise), -kLargestCorrection,
                       kLargestCorrection);
}

std::optional<Duration> SoundClock::place(const SoundSamples& sound) {
  if (!offset_) return std::nullopt;
  const Duration stamped = sound.stamp + *offset_ + drift_;
  const Duration arrival = sound.received.time_since_epoch();
  const Duration by_arrival = arrival - video_lag_ - usual_difference_.value_or(Duration{});
  // HLS gives a whole segment's sound ahead of its frames.
  const std::chrono::seconds most_early(sound.may_drift ? 3 : 30);
  const auto is_near = [&](Duration time) {
    return time > by_arrival - std::chrono::seconds(3) && time < by_arrival + most_early;
  };
  if (is_near(stamped)) {
    jump_ = {};
  } else if (!is_near(stamped + jump_)) {
    jump_ = by_arrival - stamped;
  }
  if (sound.may_drift) keep_least(least_sound_lag_, arrival - (stamped + jump_));
  return stamped + jump_;
}

}  // namespace edgepipe
