#include <condition_variable>
#include <deque>
#include <future>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "keys/access.hpp"
#include "outputs/mqtt/connection.hpp"
#include "outputs/mqtt/retained.hpp"
#include "outputs/output_type.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe {
namespace {

/// Publishes events one at a time, on a thread of its own. Each stays in the queue until the broker
/// has acknowledged it, so that an outage neither loses nor reorders any.
class MqttOutput final : public ResultSink {
 public:
  MqttOutput(mqtt::Settings settings, std::size_t capacity, bool for_home_assistant,
             const OutputContext& context)
      : settings_(std::move(settings)),
        label_(context.label),
        topics_(settings_.topic, context.pipeline),
        for_home_assistant_(for_home_assistant),
        take_picture_(context.take_picture),
        live_(context.live),
        capacity_(capacity),
        sender_(std::async(std::launch::async, [this] { send_all(); })) {}
  MqttOutput(const MqttOutput&) = delete;
  MqttOutput& operator=(const MqttOutput&) = delete;
  ~MqttOutput() override { abort(); }

  void write(const Result& result) override {
    std::unique_lock lock(mutex_);
    if (!live_ && !wait_while_it_sends(lock, [this] { return queue_.size() < capacity_; }))
      throw Error(undelivered());
    if (queue_.size() == capacity_) {
      queue_.pop_front();
      ++first_number_;
      ++status_.dropped;
      if (status_.alarm.empty()) log::warning(fmt::format("'{}': {}", label_, kFull));
      status_.alarm = kFull;
    }
    queue_.push_back(json_text(json_of(result)));
    const Event& event = *result.event();
    if (for_home_assistant_ && event.date && (event.kind == Event::Kind::start || event.crossing))
      wanted_pictures_[event.camera] = Clock::now();
  }

  void set_sources(const std::vector<EventSource>& sources) override {
    const std::scoped_lock lock(mutex_);
    new_sources_ = sources;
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
  using Pictures = std::map<std::string, Clock::time_point>;  ///< By camera: its latest event.

  static constexpr std::chrono::seconds kOldestPictureWish{3};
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

  std::string failure_of(const std::string& cause) const { return cannot_write(label_, cause); }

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
    mqtt::Connection connection(settings_, stop_.get_token());
    // The states that a killed process has left would set off automations.
    if (for_home_assistant_) connection.retain(topics_.presence_topic(), "offline");
    connection.say_hello();
    std::unique_lock lock(mutex_);
    if (!std::exchange(status_.error, {}).empty()) log::note("'" + label_ + "' works again");
    lock.unlock();
    if (for_home_assistant_) connection.ask_for_retained(topics_.entities_filter());
    lock.lock();
    mqtt::Retained published;  // The broker may have forgotten those of an earlier connection.
    while (!queue_.empty() || !(closed_at_ || stop_.stop_requested())) {
      const std::optional sources = std::exchange(new_sources_, std::nullopt);
      const std::optional event = queue_.empty() ? std::nullopt : std::optional(queue_.front());
      const std::int64_t number = first_number_;
      if (!event) status_.alarm.clear();
      const auto pictures = event ? Pictures() : std::exchange(wanted_pictures_, {});
      lock.unlock();
      if (sources) follow(*sources);
      update_retained(connection, published);
      clear_outdated_pictures(connection);
      if (event) connection.publish(*event);
      send_pictures(connection, pictures);
      if (!event && connection.tend()) published.clear();
      lock.lock();
      if (event) note_sent(number);
    }
    lock.unlock();
    for (const auto& [topic, state] : camera_states_) connection.retain(topic, "");
    masks_.clear();
    clear_outdated_pictures(connection);
    if (for_home_assistant_) connection.retain(topics_.presence_topic(), "offline");
    connection.say_goodbye();
  }

  void follow(const std::vector<EventSource>& sources) {
    masks_.clear();
    for (const EventSource& source : sources) {
      if (!for_home_assistant_) break;
      masks_[source.camera] = source.masks;
      pictured_.try_emplace(source.camera);  // An earlier process may have left one.
    }
    camera_states_ = topics_.camera_states(sources);
    for (auto& [topic, message] : retained_) message.clear();
    for (const mqtt::Retained& messages :
         {camera_states_,
          for_home_assistant_ ? topics_.for_home_assistant(sources) : mqtt::Retained()}) {
      for (const auto& [topic, message] : messages) retained_[topic] = message;
    }
  }

  void update_retained(mqtt::Connection& connection, mqtt::Retained& published) {
    if (retained_.empty()) return;
    // An entity that an earlier process has left, and that this one lacks, is removed.
    for (const std::string& topic : connection.take_retained()) retained_.try_emplace(topic);
    const auto update = [&](const std::string& topic, const std::string& message) {
      if (published.contains(topic) && published[topic] == message) return;
      connection.retain(topic, message);
      published[topic] = message;
    };
    for (const auto& [topic, message] : retained_) update(topic, message);
    if (for_home_assistant_) update(topics_.presence_topic(), "online");
  }

  /// A picture must not outlast the masks under which it was taken.
  void clear_outdated_pictures(mqtt::Connection& connection) {
    for (auto& [camera, masks] : pictured_) {
      const auto now = masks_.contains(camera) ? std::optional(masks_[camera]) : std::nullopt;
      if (masks != now) connection.retain(topics_.picture_topic(camera), "");
      masks = now;
    }
  }

  /// After an outage, the present picture would not be the event's.
  void send_pictures(mqtt::Connection& connection, const Pictures& wanted) {
    for (const auto& [camera, time] : wanted) {
      if (Clock::now() - time > kOldestPictureWish) continue;
      const std::string jpeg = take_picture_(camera);
      if (!jpeg.empty()) connection.retain(topics_.picture_topic(camera), jpeg);
    }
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

  mqtt::Settings settings_;
  std::string label_;
  mqtt::RetainedTopics topics_;
  bool for_home_assistant_;
  std::function<std::string(const std::string&)> take_picture_;
  bool live_;
  std::size_t capacity_;
  std::stop_source stop_;

  // The sender's.
  mqtt::Retained retained_;  ///< Empty for a topic that it no longer has.
  mqtt::Retained camera_states_;
  std::map<std::string, std::uint64_t> masks_;                    ///< By camera.
  std::map<std::string, std::optional<std::uint64_t>> pictured_;  ///< Those of its picture.

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::string> queue_;
  std::optional<std::vector<EventSource>> new_sources_;
  Pictures wanted_pictures_;
  std::int64_t first_number_ = 0;  ///< Counts those that have left the queue.
  std::optional<Clock::time_point> closed_at_;
  OutputStatus status_{"MQTT"};

  std::shared_future<void> sender_;  ///< Last, so that the thread ends first.
};

mqtt::Settings read_broker(const OutputRequest& request) {
  const Uri& uri = request.uri;
  const bool over_tls = request.form == "mqtts://";
  const NetworkUri url = uri.network(over_tls ? 8883 : 1883, uri.scheme() + "127.0.0.1/home/door");
  const std::string topic = url.path.size() > 1 ? url.path.substr(1) : "edgepipe";
  if (topic.find_first_of("+#?") != std::string::npos || topic.starts_with('$') ||
      topic.ends_with('/')) {
    uri.refuse(
        "a topic to publish to has no '+', '#' or '?', no '$' at its start and no '/' at its end");
  }
  const auto text = [&](const char* key) { return request.arguments.find<std::string>(key); };
  mqtt::Settings settings{over_tls ? url.certified : url.address,
                          topic,
                          read_credentials(request.entry, request.arguments, url.credentials),
                          text("client_id"),
                          over_tls,
                          text("ca_file"),
                          text("cert_file"),
                          text("key_file")};
  if (settings.cert_file.has_value() != settings.key_file.has_value()) {
    throw UsageError(origin_of(request.entry, settings.cert_file ? "cert_file" : "key_file"),
                     "'cert_file' and 'key_file' go together; give both");
  }
  return settings;
}

OutputSetup configure_mqtt(const OutputRequest& request) {
  const mqtt::Settings settings = read_broker(request);
  const auto open = [settings, capacity = request.arguments.get<int>("queue"),
                     for_home_assistant = request.arguments.get<bool>("home_assistant")](
                        const OutputContext& context) {
    try {
      if (!context.retries) mqtt::check(settings);
    } catch (const Error& error) {
      throw UsageError(cannot_write(context.label, error.what()));
    }
    return std::make_unique<MqttOutput>(settings, capacity, for_home_assistant, context);
  };
  const std::string broker = request.form + settings.address.text();
  OutputSetup setup{.takes = TakesResults{open, /*all_events=*/true},
                    .label = broker + "/" + settings.topic,
                    .never_waits = true,
                    .preflight = [settings] { mqtt::check(settings); }};
  if (settings.client_id)
    setup.claims = {{broker + " as " + *settings.client_id, "has the same broker and 'client_id'"}};
  return setup;
}

std::vector<Parameter> broker_parameters() {
  return joined(credential_parameters(),
                {{"client_id", Text{256}, {}, "A random one, if left out."},
                 {"queue", Integer{1, 1'000'000}, 10'000, "How many events wait out an outage."},
                 {"home_assistant", Flag{}, false,
                  "Lets Home Assistant find the cameras, and sends it pictures."}});
}

const OutputRegistration kMqttOutput({{"mqtt://"}, broker_parameters(), configure_mqtt});
const OutputRegistration kMqttsOutput({
    {"mqtts://"},
    joined(broker_parameters(),
           {{"ca_file", Path{}, {}, "Trusted instead of the system's authorities."},
            {"cert_file", Path{}, {}, "This client's certificate."},
            {"key_file", Path{}, {}, "Its key, without a passphrase."}}),
    configure_mqtt,
});

}  // namespace
}  // namespace edgepipe
