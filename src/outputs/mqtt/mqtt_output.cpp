#include <condition_variable>
#include <deque>
#include <future>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "outputs/mqtt/connection.hpp"
#include "outputs/output_kinds.hpp"

namespace edgepipe {
namespace {

/// Publishes events one at a time, on a thread of its own. Each stays in the queue until the broker
/// has acknowledged it, so that an outage neither loses nor reorders any.
class MqttOutput final : public Output {
 public:
  using States = std::map<std::string, std::string>;

  MqttOutput(const OutputTarget& target, const OutputSetting& setting)
      : target_(target),
        pipeline_(setting.pipeline),
        live_(setting.live),
        capacity_(target.options.get<int>("queue")),
        sender_(std::async(std::launch::async, [this] { send_all(); })) {}
  MqttOutput(const MqttOutput&) = delete;
  MqttOutput& operator=(const MqttOutput&) = delete;
  ~MqttOutput() override { abort(); }

  void write(const Product& product, const std::shared_ptr<Encoder>& /*encoder*/) override {
    std::unique_lock lock(mutex_);
    if (!live_ && !wait_while_it_sends(lock, [this] { return queue_.size() < capacity_; }))
      throw Error(undelivered());
    if (queue_.size() == capacity_) {
      queue_.pop_front();
      ++first_number_;
      ++status_.dropped;
      if (status_.alarm.empty()) log::warning(fmt::format("'{}': {}", target_.label(), kFull));
      status_.alarm = kFull;
    }
    queue_.push_back(std::get<Record>(product).json);
  }

  void set_camera_states(const States& states) override {
    const std::scoped_lock lock(mutex_);
    for (auto& [camera, state] : states_) state.clear();
    for (const auto& [camera, state] : states) states_[camera] = state;
  }

  bool close() override {
    const std::scoped_lock lock(mutex_);
    if (!closed_at_) closed_at_ = Clock::now();
    if (live_ && Clock::now() > *closed_at_ + kTimeToClose) stop_.request_stop();
    changed_.notify_all();
    return is_ready(sender_);
  }

  void finish() override {
    close();
    std::unique_lock lock(mutex_);
    if (!live_) wait_while_it_sends(lock, [this] { return queue_.empty(); });
    const Clock::time_point deadline =
        (live_ ? closed_at_.value_or(Clock::now()) : Clock::now()) + kTimeToClose;
    lock.unlock();
    sender_.wait_until(deadline);
    abort();
    sender_.get();
    lock.lock();
    if (!live_ && !queue_.empty()) throw Error(undelivered());
  }

  void abort() override { stop_.request_stop(); }

  OutputStatus status() const override {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  static constexpr std::chrono::seconds kTimeToClose{2};
  static constexpr const char* kFull = "its 'queue' is full, so the oldest events are dropped";

  /// Returns false if the broker takes nothing for too long first.
  template <typename Condition>
  bool wait_while_it_sends(std::unique_lock<std::mutex>& lock, const Condition& condition) {
    while (!condition()) {
      const auto has_sent = [this, before = first_number_] { return first_number_ != before; };
      if (!changed_.wait_for(lock, stop_.get_token(), kLivePatience, has_sent)) return false;
    }
    return true;
  }

  std::string undelivered() const {
    return fmt::format(
        "{}; events left undelivered: {}",
        status_.error.empty() ? failure_of("the broker does not answer") : status_.error,
        queue_.size());
  }

  std::string failure_of(const std::string& cause) const {
    return cannot_write(target_.label(), cause);
  }

  void send_all() {
    Backoff backoff;
    while (true) {
      const Clock::time_point began = Clock::now();
      try {
        return send_over_one_connection();
      } catch (const Error& error) {
        if (!stop_.stop_requested()) note_failure(failure_of(error.what()));
      }
      std::unique_lock lock(mutex_);
      const auto is_done = [this] { return closed_at_ && queue_.empty(); };
      if (changed_.wait_for(lock, stop_.get_token(), backoff.after(Clock::now() - began), is_done))
        return;
      if (!stop_.stop_requested()) continue;
      status_.dropped += std::ssize(queue_);
      if (live_ && !queue_.empty()) log::error(undelivered());
      return;
    }
  }

  void send_over_one_connection() {
    mqtt::Connection connection(target_, stop_.get_token());
    std::unique_lock lock(mutex_);
    if (!std::exchange(status_.error, {}).empty())
      log::note("'" + target_.label() + "' works again");
    States published;  // The broker may have forgotten those of an earlier connection.
    while (!queue_.empty() || !(closed_at_ || stop_.stop_requested())) {
      const States states = states_;
      const std::optional event = queue_.empty() ? std::nullopt : std::optional(queue_.front());
      const std::int64_t number = first_number_;
      if (!event) status_.alarm.clear();
      lock.unlock();
      for (const auto& [camera, state] : states) {
        if (published.contains(camera) && published[camera] == state) continue;
        connection.publish_state(pipeline_, camera, state);
        published[camera] = state;
      }
      if (event) connection.publish(*event);
      if (!event && connection.tend()) published.clear();
      lock.lock();
      if (event) note_sent(number);
    }
    lock.unlock();
    for (const auto& [camera, state] : published) connection.publish_state(pipeline_, camera, "");
    connection.say_goodbye();
  }

  void note_sent(std::int64_t number) {
    ++status_.frames;
    if (number != first_number_) {
      --status_.dropped;  // It was pushed out of the queue on its way.
      return;
    }
    queue_.pop_front();
    ++first_number_;
    changed_.notify_all();
  }

  void note_failure(const std::string& cause) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(status_.error, cause) != cause) log::warning(cause + "; retrying");
    ++status_.failures;
  }

  OutputTarget target_;
  std::string pipeline_;
  bool live_;
  std::size_t capacity_;
  std::stop_source stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::string> queue_;
  States states_;                  ///< Empty for a camera that it no longer has.
  std::int64_t first_number_ = 0;  ///< Counts those that have left the queue.
  std::optional<Clock::time_point> closed_at_;
  OutputStatus status_{"MQTT"};

  std::shared_future<void> sender_;  ///< Last, so that the thread ends first.
};

}  // namespace

std::unique_ptr<Output> open_mqtt_output(const OutputTarget& target, const OutputSetting& setting) {
  try {
    if (!setting.retries) mqtt::check(target);
  } catch (const Error& error) {
    throw UsageError(cannot_write(target.label(), error.what()));
  }
  return std::make_unique<MqttOutput>(target, setting);
}

}  // namespace edgepipe
