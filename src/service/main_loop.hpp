#pragma once

#include <memory>

#include "base/channel.hpp"
#include "service/service.hpp"

namespace edgepipe {

/// Runs a service by its signals: SIGHUP reloads, and SIGTERM or SIGINT stops.
class MainLoop {
 public:
  /// Takes the signals over, so it must be made before any thread is. From a stop signal on, the
  /// process has a few seconds left, whatever hangs.
  MainLoop();

  /// Returns the exit status, or ends the process with it if the service does not finish in time.
  int run(Service& service);

 private:
  void supervise_until_stopped(Service& service);

  /// Reloads that are asked for during one become one more. A stop closes it.
  std::shared_ptr<Channel<bool>> reloads_ = std::make_shared<Channel<bool>>(1);
};

}  // namespace edgepipe
