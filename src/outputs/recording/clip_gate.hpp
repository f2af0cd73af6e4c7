#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "outputs/packet_sink.hpp"

namespace edgepipe {

/// Keeps the latest packets, and lets through those that belong in a clip. A clip starts at the
/// last keyframe that is not later than asked, and never under other masks than are in force. What
/// it does depends on no thread's speed.
class ClipGate {
 public:
  static constexpr std::size_t kMostKeptBytes = 256'000'000;

  struct Verdict {
    bool ends_clip = false;  ///< Before the packets.
    std::vector<Packet> packets = {};
  };

  ClipGate(Duration pre_roll, Duration post_roll, std::size_t most_kept_bytes = kMostKeptBytes)
      : pre_roll_(pre_roll), post_roll_(post_roll), most_kept_bytes_(most_kept_bytes) {}

  /// For each frame, before its packet. This one alone is for any thread.
  void follow(Duration time, const Activity& activity);

  /// In the order of decoding.
  Verdict admit(const Packet& packet);

  /// The clip has been ended, and no later one is to reach back before now.
  void forget();

  /// Whether the limit has ever cost some of a pre-roll.
  bool has_overflowed() const { return has_overflowed_; }

 private:
  struct Note {
    Duration time;
    Activity activity;
  };

  void read_notes();
  void want(const Note& note);
  void keep(const Packet& packet);

  /// Returns false, doing nothing, if that would lose a frame that is shown from this time on.
  bool drop_oldest_group(Duration needed_from);
  void drop_first_group();

  Duration pre_roll_;
  Duration post_roll_;
  std::size_t most_kept_bytes_;

  std::mutex notes_mutex_;
  std::deque<Note> notes_;

  Duration newest_ = Duration::min();  ///< Of the packets so far.
  std::optional<Duration> latest_event_;
  Duration next_event_from_{};
  Duration masked_since_{};
  std::deque<Activity::Span> wanted_;
  bool is_recording_ = false;  ///< The first of those.

  std::deque<std::vector<Packet>> groups_;  ///< Each starts with a keyframe.
  std::size_t kept_bytes_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace edgepipe
