#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>

namespace edgepipe {

/// A bounded queue between threads.
template <typename Item>
class Channel {
 public:
  explicit Channel(std::size_t capacity) : capacity_(capacity) {}

  /// Waits for room. Returns false, discarding the item, once the channel is closed.
  bool push(Item item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || items_.size() < capacity_; });
    return append(std::move(item));
  }

  /// Never waits: returns false, discarding the item, if there is no room.
  bool try_push(Item item) {
    const std::scoped_lock lock(mutex_);
    return items_.size() < capacity_ && append(std::move(item));
  }

  /// Never waits: makes room by discarding the oldest item, and returns whether it had to.
  bool push_dropping_oldest(Item item) {
    const std::scoped_lock lock(mutex_);
    const bool full = !closed_ && items_.size() >= capacity_;
    if (full) items_.pop_front();
    append(std::move(item));
    return full;
  }

  /// Never waits, and discards nothing: for a mark that must not cost an item its place.
  void push_beyond_capacity(Item item) {
    const std::scoped_lock lock(mutex_);
    append(std::move(item));
  }

  /// As `try_push`, but it wakes nobody, which costs more than many an item's work. The reader must
  /// look by itself.
  bool try_push_quietly(Item item) {
    const std::scoped_lock lock(mutex_);
    const bool has_room = !closed_ && items_.size() < capacity_;
    if (has_room) items_.push_back(std::move(item));
    return has_room;
  }

  /// Waits for an item. Returns nothing once the channel is closed and empty.
  std::optional<Item> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    std::optional<Item> item = std::move(items_.front());
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

  /// Returns false if `pop` would still block after the timeout.
  bool wait_for(std::chrono::nanoseconds timeout) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, timeout, [this] { return closed_ || !items_.empty(); });
  }

  std::size_t size() {
    const std::scoped_lock lock(mutex_);
    return items_.size();
  }

  /// Wakes everybody. What is queued can still be popped.
  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  bool append(Item item) {
    if (closed_) return false;
    items_.push_back(std::move(item));
    changed_.notify_all();
    return true;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  std::size_t capacity_;
  bool closed_ = false;
};

}  // namespace edgepipe
