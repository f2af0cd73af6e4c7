#pragma once

#include <deque>
#include <mutex>

#include "media/av/aac.hpp"
#include "outputs/sound/sound_clock.hpp"

namespace edgepipe {

/// A camera's sound as one unbroken track of AAC, on one timeline of its video. It stretches the
/// sound a little to keep it in step, and is silent where there is none. Safe to use from several
/// threads.
class CameraSound {
 public:
  /// The next frame and sound are a connection's first.
  void restart();

  /// For each frame.
  void follow(const FrameTime& frame);

  void write(const SoundSamples& sound);

  /// Those after the latest that the reader has had, up to this time. Moves `latest` on.
  std::vector<SoundPacket> read(std::optional<Duration>& latest, Duration until) const;

 private:
  struct OwnedSound {
    SoundSamples sound;
    std::vector<float> samples;  ///< Which `sound` refers to.
  };

  void append_what_is_due(Clock::time_point now);
  void append(const SoundSamples& sound);
  void open_resampler(int rate);
  void keep_silent_until(std::int64_t sample);
  void encode_whole_frames();

  mutable std::mutex mutex_;
  SoundClock clock_;
  std::optional<Duration> heard_at_;  ///< The video's time when sound last came.
  Duration video_time_{};
  Duration video_stamp_{};
  Duration settled_at_{};
  Duration followed_offset_{};    ///< From the video's stamps to its times, at the latest cut.
  std::deque<OwnedSound> early_;  ///< What waits for its frame.

  av::Ptr<SwrContext> resampler_;  ///< Null during silence.
  int rate_ = 0;
  double mean_error_ = 0;  ///< By how many samples the track is too short.

  std::optional<av::AacEncoder> encoder_;
  std::int64_t first_waiting_ = 0;  ///< The place of the next, in samples.
  std::vector<float> waiting_;
  std::deque<SoundPacket> packets_;
};

}  // namespace edgepipe
