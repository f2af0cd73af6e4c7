#pragma once

#include <string>

#include "base/time.hpp"

/// What the service tells systemd. Under any other parent, nobody is told.
namespace edgepipe::systemd {

void tell_ready();
void tell_reloading();
void tell_stopping();
void tell_status(const std::string& line);

/// Feeds systemd's watchdog for as long as nothing hangs. A camera that is gone is no hang: a new
/// process would not bring it back.
class Watchdog {
 public:
  Watchdog();

  /// Call it often, from the thread that supervises. Throws if a hang has outlasted the watchdog,
  /// as it does where there is none.
  void feed();

 private:
  Duration limit_;
  Clock::time_point next_feed_;
  bool has_warned_ = false;
};

}  // namespace edgepipe::systemd
