#pragma once

#include <map>
#include <optional>

#include "media/av/library.hpp"

namespace edgepipe {

/// The frames that have gone into a GStreamer decoder, and are yet to come out. Such a decoder
/// takes no negative times and alters those that go back, so it is given stamps that stand for
/// them.
class PendingFrames {
 public:
  struct Entry {
    std::optional<Duration> time = {};
    Duration duration = {};
    bool is_hidden = false;   ///< It only prepares the decoder.
    bool is_optional = true;  ///< It is no loss if the decoder leaves it out.
  };

  /// Told the time of each frame that should have come, and has not.
  using LossHandler = std::function<void(Duration)>;

  /// If it `reorders`, and the packets' times do not show how, they are given out in rising order.
  PendingFrames(bool reorders, LossHandler on_loss)
      : sorts_(reorders), on_loss_(std::move(on_loss)) {}

  /// Returns the packet's stamp. `hides_leading` is for a keyframe that lacks what the frames need
  /// which follow it, and are shown before it.
  std::optional<Duration> add(const AVPacket& packet, bool hides_leading);

  /// For such a frame that has no time, as in Matroska, which has none below zero.
  Duration add_leading() { return leading_ += std::chrono::microseconds(1); }

  /// An empty entry if the stamp is none of ours.
  Entry take(std::optional<Duration> stamp);

  /// The decoder has given all that it will.
  void finish() { give_up_before(entries_.end()); }

 private:
  void give_up_before(std::map<Duration, Entry>::iterator end);

  bool sorts_;
  LossHandler on_loss_;
  std::map<Duration, Entry> entries_;
  std::optional<Duration> offset_;  ///< A stamp, less its time.
  Duration newest_{};               ///< Of the stamps.
  Duration leading_{};              ///< Stamps up to this one are hidden.
  std::optional<Duration> keyframe_;
  bool hides_leading_ = false;
};

}  // namespace edgepipe
