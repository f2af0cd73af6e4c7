#include "service/passing_threads.hpp"

#include <system_error>
#include <utility>

#include "base/time.hpp"

namespace edgepipe {

void PassingThreads::run(std::function<void()> task) {
  std::erase_if(threads_, is_ready<std::future<void>>);
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  if (working_ == most_) return;
  try {
    threads_.push_back(std::async(std::launch::async, [this] { work(); }));
    ++working_;
  } catch (const std::system_error&) {
    return;  // The system has no thread to spare, so the task waits for the next.
  }
}

void PassingThreads::work() {
  std::unique_lock lock(mutex_);
  while (!tasks_.empty()) {
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
  --working_;
}

}  // namespace edgepipe
