#pragma once

#include "sources/source_type.hpp"

/// NVIDIA's plugin connects to Argus's daemon and lists the cameras once, as it is loaded. And the
/// daemon may hold on to the camera of a client that did not close it. So some failures last until
/// both are restarted, which the service's unit does.
namespace edgepipe::argus {

inline constexpr const char* kElement = "nvarguscamerasrc";

bool daemon_is_listening();

/// Marks an open session by a file in the service's runtime directory. If that outlasts the
/// process, the unit restarts the daemon.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();
};

/// Follows the attempts to open one camera, and ends the process when only a new one can help.
std::unique_ptr<SourceRecovery> recovery_of(const std::string& sensor);

}  // namespace edgepipe::argus
