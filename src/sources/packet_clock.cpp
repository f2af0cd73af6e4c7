#include "sources/packet_clock.hpp"

#include <utility>

namespace edgepipe {

void PacketClock::restart() {
  clock_.restart();
  reordering_ = 0;
  count_ = 0;
}

/// The clock may have been corrected since the frames around it, and their order must hold.
Duration PacketClock::time_between_known(Duration stamp) const {
  const auto after = waiting_.upper_bound(stamp);
  const auto [stamp_before, time_before] =
      after != waiting_.begin() ? std::pair<Duration, Duration>(*std::prev(after)) : decoded_;
  if (stamp <= stamp_before) return time_before;
  const double share = to_seconds(stamp - stamp_before) / to_seconds(after->first - stamp_before);
  return time_before + from_seconds(share * to_seconds(after->second - time_before));
}

FrameTime PacketClock::place(Packet& packet, Clock::time_point received) {
  constexpr std::chrono::seconds kMostReordered{3};
  const Duration stamp = packet.start;
  const Duration usual =
      packet.duration > Duration{} ? packet.duration : from_seconds(1 / kAssumedFrameRate.value());
  // No frame that is sent before a keyframe is shown after it, unless the sender has restarted.
  const Duration latest = waiting_.empty() ? decoded_.first : waiting_.rbegin()->first;
  const bool starts_anew = count_ == 0 || stamp < decoded_.first - kMostReordered ||
                           (packet.is_keyframe && stamp < latest);
  if (starts_anew) {
    waiting_.clear();
    clock_.restart();
  }
  const bool is_reordered = !waiting_.empty() && stamp < waiting_.rbegin()->first;
  packet.start = is_reordered
                     ? time_between_known(stamp)
                     : clock_.next({.start = stamp, .duration = usual, .received = received}).start;
  for (int missing = reordering_ - static_cast<int>(waiting_.size()); missing > 0; --missing) {
    waiting_.insert(starts_anew ? std::pair(stamp - missing * usual, packet.start - missing * usual)
                                : decoded_);
  }
  waiting_.emplace(stamp, packet.start);
  const Duration before = std::exchange(decoded_, *waiting_.begin()).second;
  waiting_.erase(waiting_.begin());
  ++count_;

  // Its true length is known only from the next. One that is too long would push that aside.
  packet.decoded = decoded_.second;
  const Duration step = packet.decoded - before;
  packet.duration = starts_anew || step <= Duration{} ? usual : std::min(step, 4 * usual);
  return {.index = ++index_,
          .start = packet.decoded,
          .duration = packet.duration,
          .received = received,
          .stamp = decoded_.first};
}

}  // namespace edgepipe
