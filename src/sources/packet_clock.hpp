#pragma once

#include <map>

#include "media/packet.hpp"
#include "sources/live_clock.hpp"

namespace edgepipe {

/// Puts a camera's packets on one timeline, as `LiveClock` does its frames. RTP has no times of
/// decoding, so those are the times of showing, sorted and delayed by the stream's reordering.
class PacketClock {
 public:
  /// The next packet is a connection's first.
  void restart();

  /// The stream reorders its frames by up to this many.
  void expect_reordering(int frames) { reordering_ = std::max(reordering_, frames); }

  /// Whether a packet with this stamp would be shown before one that is already decoded.
  bool is_early(Duration stamp) const { return count_ > 0 && stamp < decoded_.first; }

  /// Replaces the packet's stamp by its times, and returns them as its frame's.
  FrameTime place(Packet& packet, Clock::time_point received);

 private:
  Duration time_between_known(Duration stamp) const;

  LiveClock clock_;
  int reordering_ = 0;
  std::int64_t index_ = -1;
  std::int64_t count_ = 0;  ///< In this connection.

  // From stamps to times.
  std::multimap<Duration, Duration> waiting_;  ///< Those that are yet to be times of decoding.
  std::pair<Duration, Duration> decoded_;      ///< The latest that was.
};

}  // namespace edgepipe
