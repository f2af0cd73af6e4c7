#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <utility>

#include "base/channel.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "outputs/output.hpp"

namespace edgepipe {

/// A queue and a thread in front of an output. `write` never waits: it drops the oldest item
/// instead.
template <typename Sink>
class OutputLink : public Sink {
 public:
  using Item = Sink::Item;
  using Open = std::function<std::unique_ptr<Sink>()>;

  /// If it `retries`, it opens the output again after a failure, instead of passing that on. It
  /// then waits only a moment for the first attempt: enough to take a stream over on a reload.
  OutputLink(std::string label, Open open, bool retries, std::size_t capacity)
      : queue_(capacity),
        label_(std::move(label)),
        open_(std::move(open)),
        retries_(retries),
        output_(retries ? nullptr : open_()),
        worker_(std::async(std::launch::async, [this] { work(); })) {
    if (retries) opening_.wait_for(kOpeningPatience);
  }
  OutputLink(const OutputLink&) = delete;
  OutputLink& operator=(const OutputLink&) = delete;
  ~OutputLink() override { OutputLink::abort(); }

  void write(const Item& item) override {
    check();
    if (!queue_.push_dropping_oldest(item)) return;
    count_drop();
    note_any_stall();
  }

  void check() override {
    if (is_ready(worker_)) worker_.get();
  }

  bool close() override {
    queue_.close();
    return is_ready(worker_);
  }

  void finish() override {
    queue_.close();
    worker_.get();
  }

  void abort() override {
    queue_.close();
    const std::scoped_lock lock(mutex_);
    aborted_ = true;
    if (output_) output_->abort();
  }

  OutputStatus status() const override {
    const std::scoped_lock lock(mutex_);
    return output_ ? with_past(output_->status()) : past_;
  }

 protected:
  Channel<Item>& queue() { return queue_; }

  /// From any thread. Gives nothing while the output is not open.
  template <typename Question>
  auto ask(const Question& question) {
    const std::scoped_lock lock(mutex_);
    return output_ ? std::optional(question(*output_)) : std::nullopt;
  }

  void count_drop() {
    const std::scoped_lock lock(mutex_);
    ++past_.dropped;
  }

  void note_any_stall() {
    if (Clock::now() - last_sign_of_life_.load() <= kStall) return;
    const std::string cause = cannot_write(label_, "it takes nothing, so its frames are dropped");
    const std::scoped_lock lock(mutex_);
    if (std::exchange(past_.error, cause) != cause) log::error(cause);
  }

 private:
  static constexpr std::chrono::milliseconds kTick{250};
  static constexpr std::chrono::seconds kOpeningPatience{1};

  /// A pipe or a disk can hold the thread where nothing can wake it. Others give up sooner.
  static constexpr std::chrono::seconds kStall{12};

  /// Most failures show only once frames have gone in, so a reopened output is not up at once.
  static constexpr std::chrono::seconds kProbation{1};

  void work() {
    Backoff backoff;
    while (true) {
      const Clock::time_point began = Clock::now();
      last_sign_of_life_ = began;
      try {
        serve();
        return replace(nullptr);
      } catch (const std::exception& error) {
        if (!retries_) {
          queue_.close();  // A writer may be waiting for room.
          throw;
        }
        note_failure(error.what());
      }
      opening_.close();
      replace(nullptr);
      if (!discard_for(backoff.after(Clock::now() - began))) return;
    }
  }

  static bool can_be_first(const Item& item) {
    if constexpr (std::is_same_v<Item, Packet>) return item.is_keyframe;
    return true;
  }

  void serve() {
    if (retries_) replace(open_());
    opening_.close();
    const Clock::time_point proven_at = Clock::now() + kProbation;
    for (bool has_begun = false;;) {
      last_sign_of_life_ = Clock::now();
      if (queue_.wait_for(kTick)) {
        const std::optional<Item> item = queue_.pop();
        if (!item) return output_->finish();
        has_begun = has_begun || can_be_first(*item);
        has_begun ? output_->write(*item) : count_drop();
      }
      output_->check();
      if (Clock::now() >= proven_at) note_recovery();
    }
  }

  /// Returns false if the queue has been closed.
  bool discard_for(Duration time) {
    const Clock::time_point end = Clock::now() + time;
    while (Clock::now() < end && queue_.wait_for(end - Clock::now())) {
      if (!queue_.pop()) return false;
      count_drop();
    }
    return true;
  }

  void replace(std::unique_ptr<Sink> output) {
    {
      const std::scoped_lock lock(mutex_);
      if (output_) past_ = with_past(output_->status());
      if (past_.viewers) past_.viewers = 0;
      output_.swap(output);
      if (output_ && aborted_) output_->abort();
    }
    output.reset();  // Outside the lock, since it may hang.
  }

  OutputStatus with_past(OutputStatus status) const {
    status.frames += past_.frames;
    status.dropped += past_.dropped;
    status.cpu_copied_bytes += past_.cpu_copied_bytes;
    if (past_.clips) status.clips = status.clips.value_or(0) + *past_.clips;
    status.failures = past_.failures;
    status.error = past_.error;
    return status;
  }

  void note_failure(const std::string& cause) {
    const std::scoped_lock lock(mutex_);
    if (aborted_) return;
    if (cause != past_.error) log::error(cause + "; retrying");
    past_.error = cause;
    ++past_.failures;
  }

  void note_recovery() {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(past_.error, {}).empty()) log::note("'" + label_ + "' works again");
  }

  Channel<Item> queue_;
  std::string label_;
  Open open_;
  bool retries_;
  std::atomic<Clock::time_point> last_sign_of_life_ = Clock::now();
  Channel<bool> opening_{1};  ///< Closed by the first attempt's end.

  mutable std::mutex mutex_;
  std::unique_ptr<Sink> output_;  ///< Replaced only by the worker.
  OutputStatus past_;             ///< Without what `output_` has counted.
  bool aborted_ = false;

  std::shared_future<void> worker_;  ///< Last, so that the thread ends first.
};

}  // namespace edgepipe
