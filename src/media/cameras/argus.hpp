#pragma once

#include <string>

/// Argus's daemon may hold on to the camera of a client that did not close it. So a file in the
/// service's runtime directory marks an open session, and if that file outlasts the process, the
/// unit restarts the daemon.
namespace edgepipe::argus {

class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();
};

/// A process connects to the daemon only once. This asks for a new one of each.
void demand_restart(const std::string& cause);

}  // namespace edgepipe::argus
