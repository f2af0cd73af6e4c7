#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/time.hpp"

namespace edgepipe {

/// A trouble that may come with any frame. It stays on for a while after the last. Safe to use from
/// several threads.
class Alarm {
 public:
  /// Returns whether to log it, which is so once a minute for each cause.
  bool raise(const std::string& cause);

  /// Empty while it is off.
  std::string cause() const;

 private:
  mutable std::mutex mutex_;
  std::string cause_;
  Clock::time_point ends_at_;
  std::map<std::string, Clock::time_point> next_logs_;
};

}  // namespace edgepipe
