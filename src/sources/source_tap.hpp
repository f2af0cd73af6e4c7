#pragma once

#include <span>

#include "base/time.hpp"

namespace edgepipe {

struct Packet;
struct SourceSpec;

/// A little of a camera's sound, in one channel.
struct SoundSamples {
  std::span<const float> samples;
  int rate;
  Duration stamp;  ///< By the camera's clock.
  Clock::time_point received;
  bool may_drift;  ///< Whether that is another clock than the video's, as in RTP.
};

/// Takes what a source gives besides frames, if its spec asks for that.
class SourceTap {
 public:
  virtual ~SourceTap() = default;

  /// On the reader's thread, before each connection. Throws if its packets cannot be had.
  virtual void begin_connection(const SourceSpec& spec) = 0;

  // These are for GStreamer's threads, and neither wait nor throw.

  /// Its `start` is the camera's own stamp, and it has no time of decoding yet.
  virtual void take_packet(Packet packet) = 0;

  virtual void take_sound(const SoundSamples& sound) = 0;
};

}  // namespace edgepipe
