#include "outputs/recording/clip_gate.hpp"

#include <utility>

namespace edgepipe {

namespace {

/// No event is found later than this after its start, even if its stage has had no frames.
constexpr std::chrono::seconds kLatestStart{75};

}  // namespace

void ClipGate::follow(Duration time, const Activity& activity, Duration shift) {
  const auto& [event, is_ongoing, next_from, forward, back] = activity;
  next_event_from_ = next_from + shift;
  is_event_ongoing_ = is_ongoing;
  if (!event) return;
  const bool is_new = std::exchange(latest_event_, event->from) != event->from;
  if (!is_new && !is_ongoing && wanted_.empty()) return;

  Activity::Span span{event->from + shift - pre_roll_, event->to + shift + post_roll_};
  if (is_ongoing) span.to = std::max(span.to, time + shift);
  if (wanted_.empty() || span.from > wanted_.back().to) {
    wanted_.push_back(span);
  } else {
    wanted_.back().to = std::max(wanted_.back().to, span.to);
  }
}

ClipGate::Verdict ClipGate::admit(const Packet& packet, Duration masked_since) {
  const Duration before = std::exchange(newest_, std::max(newest_, packet.start));
  // The stage may have fewer frames than the clip, or have them later.
  if (is_event_ongoing_ && !wanted_.empty())
    wanted_.back().to = std::max(wanted_.back().to, newest_);
  keep(packet);
  while (!groups_.empty() && groups_.front().front().start < masked_since) drop_first_group();

  Verdict verdict;
  // A packet that is not the newest is shown before one that the clip already has.
  if (is_recording_ && packet.start > before && before >= wanted_.front().to) {
    wanted_.pop_front();
    is_recording_ = false;
    verdict.ends_clip = true;
  }
  if (is_recording_) {
    verdict.packets = {packet};
  } else if (!groups_.empty()) {
    std::erase_if(wanted_, [&](const Activity::Span& span) {
      return span.to < groups_.front().front().start;
    });
    is_recording_ = !wanted_.empty();
    if (is_recording_) {
      while (drop_oldest_group(wanted_.front().from)) continue;
      for (const std::vector<Packet>& group : groups_)
        verdict.packets.insert(verdict.packets.end(), group.begin(), group.end());
    }
  }
  Duration needed_from = std::max(next_event_from_, newest_ - kLatestStart) - pre_roll_;
  if (wanted_.size() > 1) needed_from = std::min(needed_from, wanted_[1].from);
  while (drop_oldest_group(needed_from)) continue;
  return verdict;
}

void ClipGate::forget() {
  groups_.clear();
  kept_bytes_ = 0;
  wanted_.clear();
  is_recording_ = false;
}

void ClipGate::keep(const Packet& packet) {
  if (packet.is_keyframe) groups_.emplace_back();
  if (groups_.empty()) return;
  groups_.back().push_back(packet);
  kept_bytes_ += packet.size();
  while (kept_bytes_ > most_kept_bytes_) {
    has_overflowed_ = true;
    drop_first_group();
  }
}

bool ClipGate::drop_oldest_group(Duration needed_from) {
  if (groups_.size() < 2 || groups_[1].front().start > needed_from) return false;
  drop_first_group();
  return true;
}

void ClipGate::drop_first_group() {
  for (const Packet& packet : groups_.front()) kept_bytes_ -= packet.size();
  groups_.pop_front();
}

}  // namespace edgepipe
