#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "base/address.hpp"
#include "base/time.hpp"

struct mosquitto;

namespace edgepipe::mqtt {

struct Settings {
  Address address;
  std::string topic;
  Credentials credentials;
  std::optional<std::string> client_id;
  bool over_tls;
  std::optional<std::string> ca_file;
  std::optional<std::string> cert_file;
  std::optional<std::string> key_file;
};

/// Throws unless its files can be read, and its topic is one.
void check(const Settings& settings);

/// One connection to a broker, for one thread. From its hello on, the retained TOPIC/status is
/// "online"; its last will makes that "offline". Once it has thrown, it is of no more use.
class Connection {
 public:
  /// Waits until the broker has accepted it. A stop ends this wait and any later one, with an
  /// error.
  Connection(const Settings& settings, std::stop_token stop);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() = default;

  void say_hello();

  /// Waits until the broker has taken the message over.
  void publish(const std::string& message);

  /// The same for one that the broker keeps. An empty one removes that.
  void retain(const std::string& topic, const std::string& message) {
    send(topic, message, /*retained=*/true);
  }

  /// Asks which messages the broker keeps under this filter.
  void ask_for_retained(const std::string& filter);

  /// The topics of those that have come since the last call.
  std::vector<std::string> take_retained() { return std::exchange(retained_, {}); }

  /// Keeps the connection alive for a moment. Returns true if an earlier one's goodbye has come
  /// late.
  bool tend();

  void say_goodbye();

 private:
  void configure(const Settings& settings);
  void set_callbacks();
  void send(const std::string& topic, const std::string& message, bool retained);
  void check(int code) const;

  /// Reads and writes what it can, and returns the library's code.
  int exchange(int wait_milliseconds);

  template <typename Condition>
  void wait_until(const Condition& condition);

  std::string topic_;
  std::string status_topic_;
  std::stop_token stop_;
  bool is_accepted_ = false;
  bool was_called_offline_ = false;
  int acknowledged_ = 0;
  std::vector<std::string> retained_;
  std::string complaint_;  ///< The first that the broker or the library has made.
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
};

}  // namespace edgepipe::mqtt
