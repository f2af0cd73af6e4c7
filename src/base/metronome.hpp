#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>

#include "base/time.hpp"

namespace edgepipe {

/// Holds a thread to the times of its frames. After a delay it does not hurry to catch up, since
/// the frames would come at once and be dropped.
class Metronome {
 public:
  /// Until that time, or a stop. The first is at once, whatever it is.
  void wait_for(Duration time, const std::stop_token& stop) {
    const Clock::time_point now = Clock::now();
    if (!zero_ || now > *zero_ + time + kLongestMadeUp) zero_ = now - time;
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any().wait_until(lock, stop, *zero_ + time, [] { return false; });
  }

 private:
  static constexpr std::chrono::milliseconds kLongestMadeUp{50};

  std::optional<Clock::time_point> zero_;
};

}  // namespace edgepipe
