#include "sources/cameras/argus.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/health.hpp"
#include "base/text.hpp"

namespace edgepipe::argus {
namespace {
namespace fs = std::filesystem;

// At the usual delays between attempts, ten take half a minute.
constexpr int kWaitsForDaemon = 10;
constexpr int kFailuresAfterWorking = 3;
constexpr long kFailuresFromStart = 10;

/// It lasts through the unit's restarts. Empty without systemd.
fs::path runtime_file(const std::string& name) {
  const char* folder = std::getenv("RUNTIME_DIRECTORY");
  return folder != nullptr ? fs::path(folder) / name : fs::path();
}

fs::path restarts_file(const std::string& sensor) {
  return runtime_file("argus-restarts-" + sensor);
}

void remove_file(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

void count_sessions(int change) {
  static std::mutex mutex;
  static int open = 0;
  const std::scoped_lock lock(mutex);
  open += change;
  const fs::path mark = runtime_file("argus-in-use");
  if (open == 0) return remove_file(mark);
  const std::ofstream created(mark);
}

class Recovery final : public SourceRecovery {
 public:
  explicit Recovery(std::string sensor) : sensor_(std::move(sensor)) {}

  bool counts_attempts() const override { return true; }

  /// Throws, for the first attempts, while loading the plugin would be too early.
  void before_attempt(SourceSpec& /*spec*/) override {
    if (!has_tried_ && waits_++ < kWaitsForDaemon && !daemon_is_listening()) {
      throw Error(cannot_read("csi://" + sensor_, "nvargus-daemon does not answer yet"));
    }
    has_tried_ = true;
  }

  void note_success() override {
    has_tried_ = has_worked_ = true;
    failures_ = 0;
    remove_file(restarts_file(sensor_));
  }

  void note_failure(const std::string& cause) override {
    if (!has_tried_) return;
    // Each restart that has not helped makes the next wait eight times as long, so that a camera
    // which is not there seldom interrupts the others.
    const int restarts = restarts_so_far();
    if (++failures_ != (has_worked_ ? kFailuresAfterWorking : kFailuresFromStart << 3 * restarts))
      return;
    std::ofstream(restarts_file(sensor_)) << restarts + 1;
    count_sessions(1);
    health::declare_fatal(cause);
  }

 private:
  int restarts_so_far() const {
    constexpr int kAssumedWithoutRecord = 2;
    constexpr int kMost = 8;
    const fs::path record = restarts_file(sensor_);
    if (record.empty()) return kAssumedWithoutRecord;
    int restarts = 0;
    std::ifstream(record) >> restarts;
    return std::clamp(restarts, 0, kMost);
  }

  std::string sensor_;
  int waits_ = 0;
  bool has_tried_ = false;
  bool has_worked_ = false;
  long failures_ = 0;  ///< Since the plugin was loaded, or the camera last worked.
};

}  // namespace

bool daemon_is_listening() {
  const sockaddr_un address{AF_UNIX, "/tmp/argus_socket"};
  const int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool is_absent =
      connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
      (errno == ENOENT || errno == ECONNREFUSED);
  close(client);
  return !is_absent;
}

Session::Session() { count_sessions(1); }
Session::~Session() { count_sessions(-1); }

std::unique_ptr<SourceRecovery> recovery_of(const std::string& sensor) {
  return std::make_unique<Recovery>(sensor);
}

}  // namespace edgepipe::argus
