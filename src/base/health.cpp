#include "base/health.hpp"

#include <mutex>
#include <vector>

namespace edgepipe::health {
namespace {

struct Troubles {
  std::mutex mutex;
  std::vector<const MustFinish*> oldest_first;
  std::optional<std::string> fatal_cause;
};

Troubles& troubles() {
  static auto* const kept = new Troubles;  // A hung thread outlives the static objects.
  return *kept;
}

}  // namespace

MustFinish::MustFinish(const char* task) : task_(task) {
  const std::scoped_lock lock(troubles().mutex);
  troubles().oldest_first.push_back(this);
}

MustFinish::~MustFinish() {
  const std::scoped_lock lock(troubles().mutex);
  std::erase(troubles().oldest_first, this);
}

Unfinished oldest_unfinished() {
  const std::scoped_lock lock(troubles().mutex);
  if (troubles().oldest_first.empty()) return {};
  const MustFinish& oldest = *troubles().oldest_first.front();
  return {oldest.task(), oldest.age()};
}

void declare_fatal(const std::string& cause) {
  const std::scoped_lock lock(troubles().mutex);
  if (!troubles().fatal_cause) troubles().fatal_cause = cause;
}

std::optional<std::string> fatal_cause() {
  const std::scoped_lock lock(troubles().mutex);
  return troubles().fatal_cause;
}

}  // namespace edgepipe::health
