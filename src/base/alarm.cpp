#include "base/alarm.hpp"

namespace edgepipe {
namespace {

/// Longer than the time between two looks of a detector, and than Prometheus usually takes to ask
/// again.
constexpr std::chrono::seconds kAlarmLength{15};

constexpr std::size_t kMostCausesInAMinute = 4;

}  // namespace

bool Alarm::raise(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  cause_ = cause;
  ends_at_ = now + kAlarmLength;
  std::erase_if(next_logs_, [&](const auto& entry) { return entry.second <= now; });
  return next_logs_.size() < kMostCausesInAMinute &&
         next_logs_.try_emplace(cause, now + std::chrono::minutes(1)).second;
}

std::string Alarm::cause() const {
  const std::scoped_lock lock(mutex_);
  return Clock::now() < ends_at_ ? cause_ : "";
}

}  // namespace edgepipe
