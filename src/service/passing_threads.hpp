#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <vector>

namespace edgepipe {

/// Runs tasks on threads that end when there is nothing to do. A thread that stayed would keep the
/// stack and the heap's caches of the largest task that it ever had.
class PassingThreads {
 public:
  explicit PassingThreads(std::size_t most) : most_(most) {}

  /// Never waits: past the limit, the task is queued. Only one thread may call this and `wait`.
  void run(std::function<void()> task);

  /// Until every task is done.
  void wait() { threads_.clear(); }

 private:
  void work();

  std::size_t most_;
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  std::size_t working_ = 0;
  std::vector<std::future<void>> threads_;  ///< Last, so that they end first.
};

}  // namespace edgepipe
