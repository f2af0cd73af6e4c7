#include "media/cameras/argus.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "base/health.hpp"

namespace edgepipe::argus {
namespace {

void count_sessions(int change) {
  static std::mutex mutex;
  static int open = 0;
  const std::scoped_lock lock(mutex);
  open += change;
  const char* folder = std::getenv("RUNTIME_DIRECTORY");
  if (folder == nullptr) return;
  const std::filesystem::path mark = std::filesystem::path(folder) / "argus-in-use";
  std::error_code ignored;
  if (open == 0) {
    std::filesystem::remove(mark, ignored);
  } else {
    const std::ofstream created(mark);
  }
}

}  // namespace

Session::Session() { count_sessions(1); }
Session::~Session() { count_sessions(-1); }

void demand_restart(const std::string& cause) {
  count_sessions(1);
  health::declare_fatal(cause);
}

}  // namespace edgepipe::argus
