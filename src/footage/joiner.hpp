#pragma once

#include <optional>

#include "media/packet.hpp"

namespace edgepipe {

/// Puts pieces of video end to end, on one timeline from zero.
class Joiner {
 public:
  /// If it `has_sound`, that is unbroken, since players pass over a hole and lose step.
  explicit Joiner(bool has_sound) : has_sound_(has_sound) {}

  /// The next packet is a piece's first.
  void begin_piece() { shift_.reset(); }

  Packet join(const Packet& packet);

  Duration length() const { return end_; }

 private:
  Duration next_sound() const;
  void keep_silent_until(Duration time, Packet& packet);

  bool has_sound_;
  std::optional<Duration> shift_;
  Duration end_{};
  std::int64_t sound_frames_ = 0;
};

}  // namespace edgepipe
