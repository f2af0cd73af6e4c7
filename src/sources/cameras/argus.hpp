#pragma once

#include <string>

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
class Recovery {
 public:
  explicit Recovery(std::string sensor) : sensor_(std::move(sensor)) {}

  /// Throws, for the first attempts, while loading the plugin would be too early.
  void wait_for_daemon();

  void note_success();
  void note_failure(const std::string& cause);

 private:
  int restarts_so_far() const;

  std::string sensor_;
  int waits_ = 0;
  bool has_tried_ = false;
  bool has_worked_ = false;
  long failures_ = 0;  ///< Since the plugin was loaded, or the camera last worked.
};

}  // namespace edgepipe::argus
