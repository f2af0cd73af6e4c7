#pragma once

#include <deque>
#include <vector>

#include "base/results.hpp"
#include "media/packet.hpp"

namespace edgepipe {

/// Keeps the latest packets, and lets through those that belong in a clip. A clip starts at the
/// last keyframe that is not later than asked, and never under other masks than are in force.
class ClipGate {
 public:
  static constexpr std::size_t kMostKeptBytes = 256'000'000;

  struct Verdict {
    bool ends_clip = false;  ///< Before the packets.
    std::vector<Packet> packets = {};
  };

  ClipGate(Duration pre_roll, Duration post_roll, std::size_t most_kept_bytes = kMostKeptBytes)
      : pre_roll_(pre_roll), post_roll_(post_roll), most_kept_bytes_(most_kept_bytes) {}

  /// For each frame of the stage that gives the events, before the packet of that time. `shift`
  /// brings its times to the packets' own.
  void follow(Duration time, const Activity& activity, Duration shift = {});

  /// In the order of decoding. Pictures before `masked_since` were made under other masks.
  Verdict admit(const Packet& packet, Duration masked_since = {});

  /// The clip has been ended, and no later one is to reach back before now.
  void forget();

  /// Whether the limit has ever cost some of a pre-roll.
  bool has_overflowed() const { return has_overflowed_; }

 private:
  void keep(const Packet& packet);

  /// Returns false, doing nothing, if that would lose a frame that is shown from this time on.
  bool drop_oldest_group(Duration needed_from);
  void drop_first_group();

  Duration pre_roll_;
  Duration post_roll_;
  std::size_t most_kept_bytes_;

  Duration newest_ = Duration::min();  ///< Of the packets so far.
  std::optional<Duration> latest_event_;
  Duration next_event_from_{};
  bool is_event_ongoing_ = false;
  std::deque<Activity::Span> wanted_;
  bool is_recording_ = false;  ///< The first of those.

  std::deque<std::vector<Packet>> groups_;  ///< Each starts with a keyframe.
  std::size_t kept_bytes_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace edgepipe
