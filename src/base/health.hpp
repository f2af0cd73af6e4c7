#pragma once

#include <chrono>
#include <optional>
#include <string>

/// Troubles that only a new process cures. Any layer reports them, and the service acts on them.
namespace edgepipe::health {

/// Marks a scope that cannot be interrupted, and that takes moments unless something hangs.
class MustFinish {
 public:
  /// `task` is a literal such as "closing a camera".
  explicit MustFinish(const char* task);
  MustFinish(const MustFinish&) = delete;
  MustFinish& operator=(const MustFinish&) = delete;
  ~MustFinish();

  const char* task() const { return task_; }
  std::chrono::nanoseconds age() const { return std::chrono::steady_clock::now() - began_; }

 private:
  const char* task_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

struct Unfinished {
  std::string task;
  std::chrono::nanoseconds age{};
};

/// The oldest `MustFinish` on any thread. Its age is zero if there is none.
Unfinished oldest_unfinished();

/// Only the first cause is kept.
void declare_fatal(const std::string& cause);
std::optional<std::string> fatal_cause();

}  // namespace edgepipe::health
