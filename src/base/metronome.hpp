#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/time.hpp"

namespace edgepipe {

/// Holds a thread to a steady rate. After a delay it does not hurry to catch up.
class Metronome {
 public:
  explicit Metronome(Duration interval) : interval_(interval) {}

  /// Until the next beat, or a stop. The first is at once.
  void wait(const std::stop_token& stop) {
    if (const Clock::time_point now = Clock::now(); now > beat_ + interval_) beat_ = now;
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any().wait_until(lock, stop, beat_, [] { return false; });
    beat_ += interval_;
  }

 private:
  Duration interval_;
  Clock::time_point beat_;
};

}  // namespace edgepipe
