#pragma once

#include <unordered_map>
#include <utility>

#include "stages/tracking/tracker.hpp"

namespace edgepipe {

/// What a stage knows of each tracked object, for as long as that can come back.
template <typename State>
class ByTrack {
 public:
  /// For an object that is seen in this result. Each tracker has ids of its own.
  State& at(std::int64_t id, const Result& result) {
    if (std::exchange(tracker_, result.name) != result.name) clear();
    const Duration time = result.time.start;
    if (time - swept_at_ > std::chrono::minutes(1)) {
      std::erase_if(entries_, [&](const auto& entry) {
        return entry.second.seen_at < swept_at_ - Tracker::kMemoryAtRest;
      });
      swept_at_ = time;
    }
    Entry& entry = entries_[id];
    entry.seen_at = time;
    return entry.state;
  }

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    State state;
    Duration seen_at{};
  };

  std::string tracker_;
  std::unordered_map<std::int64_t, Entry> entries_;
  Duration swept_at_{};
};

}  // namespace edgepipe
