#include "sources/files/pending_frames.hpp"

namespace edgepipe {

std::optional<Duration> PendingFrames::add(const AVPacket& packet, bool hides_leading) {
  constexpr std::chrono::minutes kRoom{1};       // For frames that are shown before their keyframe.
  constexpr std::chrono::microseconds kTick{1};  // Hardware keeps no finer stamps.
  const std::optional time = av::time_of(packet);
  if (!time) {
    sorts_ = false;
    return std::nullopt;
  }
  const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
  if (is_key) {
    keyframe_ = time;
    hides_leading_ = hides_leading;
  }
  // An edit list goes back to a keyframe.
  if (!offset_ || *time + *offset_ < (is_key ? newest_ : Duration{}))
    offset_ = newest_ + kRoom - *time;
  Duration stamp = std::chrono::round<std::chrono::microseconds>(*time + *offset_);
  if (stamp < newest_ - kTick * entries_.size()) sorts_ = false;
  while (entries_.contains(stamp) || stamp == newest_) stamp += kTick;
  newest_ = std::max(newest_, stamp);

  const bool is_leading = time < keyframe_;
  const bool is_hidden =
      (packet.flags & AV_PKT_FLAG_DISCARD) != 0 || (is_leading && hides_leading_);
  entries_[stamp] = {time, Duration(packet.duration), is_hidden, is_hidden || is_leading};
  return stamp;
}

PendingFrames::Entry PendingFrames::take(std::optional<Duration> stamp) {
  if (stamp && stamp <= leading_ && leading_ > Duration{}) return {.is_hidden = true};
  const auto found = sorts_ ? entries_.begin() : entries_.find(stamp.value_or(Duration::min()));
  if (found == entries_.end()) return {};
  give_up_before(found);
  return entries_.extract(found).mapped();
}

void PendingFrames::give_up_before(std::map<Duration, Entry>::iterator end) {
  for (auto entry = entries_.begin(); entry != end; entry = entries_.erase(entry)) {
    if (!entry->second.is_optional) on_loss_(entry->second.time.value_or(Duration{}));
  }
}

}  // namespace edgepipe
