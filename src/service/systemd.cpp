#include "service/systemd.hpp"

#include <utility>

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "base/error.hpp"
#include "base/health.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace edgepipe::systemd {
namespace {

constexpr std::chrono::seconds kLimitWithoutWatchdog{30};

void tell(const std::string& state) { sd_notify(0, state.c_str()); }

Duration watchdog_limit() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return kLimitWithoutWatchdog;
  return std::chrono::microseconds(microseconds);
}

}  // namespace

void tell_ready() { tell("READY=1"); }

void tell_reloading() {
  tell(fmt::format("RELOADING=1\nMONOTONIC_USEC={}",
                   Clock::now().time_since_epoch() / std::chrono::microseconds(1)));
}

void tell_stopping() { tell("STOPPING=1"); }

void tell_status(const std::string& line) {
  constexpr std::size_t kLongest = 2000;  // systemd drops a message of over 4096 bytes.
  std::size_t end = std::min(line.size(), kLongest);
  if (end < line.size()) end = line.rfind(' ', end);
  tell("STATUS=" + printable(line.substr(0, end)));
}

Watchdog::Watchdog() : limit_(watchdog_limit()) {}

void Watchdog::feed() {
  const auto [task, age] = health::oldest_unfinished();
  const auto hang = [&] { return fmt::format("{} has hung for {:.0f} s", task, to_seconds(age)); };
  if (age > 2 * limit_) throw Error(hang());
  if (age > limit_ / 2) {
    if (!std::exchange(has_warned_, true))
      log::error(hang() + "; unless it ends, the process will");
    return;
  }
  has_warned_ = false;
  if (is_due(next_feed_, limit_ / 8)) tell("WATCHDOG=1");
}

}  // namespace edgepipe::systemd
