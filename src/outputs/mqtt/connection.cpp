#include "outputs/mqtt/connection.hpp"

#include <cerrno>
#include <mutex>
#include <utility>

#include <fmt/core.h>
#include <gio/gio.h>
#include <mosquitto.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace edgepipe::mqtt {
namespace {

constexpr int kAtLeastOnce = 1;
constexpr int kKeepAliveSeconds = 20;
constexpr int kTendingMilliseconds = 50;
constexpr std::chrono::seconds kPatience{10};
constexpr std::string_view kOffline = "offline";

template <typename Object>
auto owned(Object* object) {
  return std::unique_ptr<Object, decltype(&g_object_unref)>(object, g_object_unref);
}

/// The library's own connecting can be neither cancelled nor timed, and its asynchronous form spins
/// when TLS meets a closed port. So it is let try only a port that has just answered.
void knock(const Address& address, const std::stop_token& stop) {
  const auto client = owned(g_socket_client_new());
  const auto cancellable = owned(g_cancellable_new());
  const std::stop_callback cancel(stop, [&] { g_cancellable_cancel(cancellable.get()); });
  g_socket_client_set_enable_proxy(client.get(), FALSE);
  g_socket_client_set_timeout(client.get(), kPatience.count());
  GError* error = nullptr;
  if (owned(g_socket_client_connect_to_host(client.get(), address.text().c_str(), 0,
                                            cancellable.get(), &error)))
    return;
  const std::string cause = without_secrets(error->message);
  g_error_free(error);
  throw Error(cause);
}

mosquitto* new_client(const Settings& settings, Connection* owner) {
  [[maybe_unused]] static const int kStarted = mosquitto_lib_init();
  const std::string id = settings.client_id.value_or(
      fmt::format("edgepipe{:08x}{:06x}", g_random_int(), g_random_int() >> 8));
  mosquitto* client = mosquitto_new(id.c_str(), /*clean_session=*/true, owner);
  if (client == nullptr) throw Error("its 'client_id' is not valid");
  return client;
}

/// The library sets TLS up in the first connection that needs it, and takes no lock for that. So
/// such connections take turns until one has been opened.
int open_socket(mosquitto* client, const Settings& settings) {
  static std::mutex turn;
  static bool is_tls_set_up = false;
  const auto open = [&] {
    return mosquitto_connect(client, settings.address.host.c_str(), settings.address.port,
                             kKeepAliveSeconds);
  };
  if (settings.over_tls) {
    const std::scoped_lock lock(turn);
    if (!is_tls_set_up) {
      const int code = open();
      is_tls_set_up = code == MOSQ_ERR_SUCCESS;
      return code;
    }
  }
  return open();
}

const char* text_or_null(const std::optional<std::string>& text) {
  return text ? text->c_str() : nullptr;
}

}  // namespace

void check(const Settings& settings) {
  if (mosquitto_validate_utf8(settings.topic.c_str(), static_cast<int>(settings.topic.size())) != 0)
    throw Error("the topic is not UTF-8");
  for (const auto& [key, file] : {std::pair{"ca_file", settings.ca_file},
                                  {"cert_file", settings.cert_file},
                                  {"key_file", settings.key_file}}) {
    if (file && access(file->c_str(), R_OK) != 0)
      throw Error(fmt::format("cannot read the {} '{}': {}", key, *file, system_message(errno)));
  }
}

template <typename Condition>
void Connection::wait_until(const Condition& condition) {
  const Clock::time_point deadline = Clock::now() + kPatience;
  while (!condition()) {
    if (stop_.stop_requested() || Clock::now() > deadline)
      throw Error("the broker does not answer");
    const int code = exchange(kTendingMilliseconds);
    if (condition()) return;  // A broker that is stopping may answer and close at once.
    check(code);
    if (is_accepted_) continue;
    // During a TLS handshake the library neither waits nor notices a closed socket.
    pollfd socket{mosquitto_socket(client_.get()), POLLRDHUP, 0};
    if (poll(&socket, 1, 5) > 0) {
      check(exchange(0));
      if (!condition()) check(MOSQ_ERR_CONN_LOST);
    }
  }
}

Connection::Connection(const Settings& settings, std::stop_token stop)
    : topic_(settings.topic),
      status_topic_(topic_ + "/status"),
      stop_(std::move(stop)),
      client_(new_client(settings, this), mosquitto_destroy) {
  mqtt::check(settings);
  set_callbacks();
  configure(settings);
  knock(settings.address, stop_);
  check(open_socket(client_.get(), settings));
  wait_until([this] { return is_accepted_; });
}

void Connection::say_hello() {
  send(status_topic_, "online", /*retained=*/true);
  // An earlier connection's goodbye or last will may come after that, and must be set right.
  check(mosquitto_subscribe(client_.get(), nullptr, status_topic_.c_str(), 0));
}

void Connection::set_callbacks() {
  static constexpr auto self = [](void* data) -> Connection& {
    return *static_cast<Connection*>(data);
  };
  mosquitto_connect_callback_set(client_.get(), [](mosquitto* /*client*/, void* data, int code) {
    constexpr int kBadCredentials = 4;
    self(data).is_accepted_ = code == 0;
    if (code == 0) return;
    self(data).complaint_ = code >= kBadCredentials
                                ? "the broker refuses this client; check 'user' and 'password'"
                                : mosquitto_connack_string(code);
  });
  mosquitto_publish_callback_set(client_.get(), [](mosquitto* /*client*/, void* data, int id) {
    self(data).acknowledged_ = id;
  });
  mosquitto_message_callback_set(client_.get(), [](mosquitto* /*client*/, void* data,
                                                   const mosquitto_message* message) {
    const std::string_view status(static_cast<const char*>(message->payload), message->payloadlen);
    if (message->topic == self(data).status_topic_) {
      self(data).was_called_offline_ = status == kOffline;
    } else if (message->retain) {
      self(data).retained_.emplace_back(message->topic);
    }
  });
  mosquitto_log_callback_set(client_.get(),
                             [](mosquitto* /*client*/, void* data, int level, const char* text) {
                               if (level == MOSQ_LOG_ERR && self(data).complaint_.empty())
                                 self(data).complaint_ = without_secrets(text);
                             });
}

void Connection::configure(const Settings& settings) {
  mosquitto* client = client_.get();
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  check(mosquitto_will_set(client, status_topic_.c_str(), kOffline.size(),
                           std::string(kOffline).c_str(), kAtLeastOnce, /*retain=*/true));
  if (const auto& [user, password] = settings.credentials; !user.empty())
    check(mosquitto_username_pw_set(client, user.c_str(),
                                    password.empty() ? nullptr : password.c_str()));
  if (!settings.over_tls) return;

  // Or OpenSSL would ask on the terminal.
  const auto no_passphrase = [](char* /*buffer*/, int /*size*/, int /*writes*/, void* /*data*/) {
    return 0;
  };
  check(mosquitto_tls_set(
      client, text_or_null(settings.ca_file), settings.ca_file ? nullptr : "/etc/ssl/certs",
      text_or_null(settings.cert_file), text_or_null(settings.key_file), no_passphrase));
}

void Connection::publish(const std::string& message) { send(topic_, message, /*retained=*/false); }

void Connection::ask_for_retained(const std::string& filter) {
  check(mosquitto_subscribe(client_.get(), nullptr, filter.c_str(), 0));
}

/// `mosquitto_loop` would do, but it refuses a socket whose number is above 1023.
int Connection::exchange(int wait_milliseconds) {
  mosquitto* client = client_.get();
  pollfd socket{mosquitto_socket(client), POLLIN, 0};
  if (socket.fd < 0) return MOSQ_ERR_NO_CONN;
  if (mosquitto_want_write(client)) socket.events |= POLLOUT;
  poll(&socket, 1, wait_milliseconds);
  // Whatever the socket says, since TLS may hold bytes that it has already read.
  int code = mosquitto_loop_read(client, 1);
  if (code == MOSQ_ERR_SUCCESS) code = mosquitto_loop_write(client, 1);
  return code == MOSQ_ERR_SUCCESS ? mosquitto_loop_misc(client) : code;
}

bool Connection::tend() {
  check(exchange(kTendingMilliseconds));
  if (!std::exchange(was_called_offline_, false)) return false;
  send(status_topic_, "online", /*retained=*/true);
  return true;
}

void Connection::say_goodbye() {
  send(status_topic_, std::string(kOffline), /*retained=*/true);
  mosquitto_disconnect(client_.get());
}

void Connection::send(const std::string& topic, const std::string& message, bool retained) {
  int id = 0;
  check(mosquitto_publish(client_.get(), &id, topic.c_str(), static_cast<int>(message.size()),
                          message.data(), kAtLeastOnce, retained));
  wait_until([&] { return acknowledged_ == id; });
}

void Connection::check(int code) const {
  if (!complaint_.empty()) throw Error(complaint_);
  if (code == MOSQ_ERR_SUCCESS) return;
  const std::string cause = code == MOSQ_ERR_ERRNO ? system_message(errno) : "";
  if (!is_accepted_ && code != MOSQ_ERR_INVAL && code != MOSQ_ERR_MALFORMED_UTF8)
    throw Error(
        "the broker does not speak with this client; check whether its port is for mqtt:// or "
        "mqtts://, and whether it needs a 'cert_file'");
  if (code == MOSQ_ERR_CONN_LOST) throw Error("the broker has closed the connection");
  throw Error(cause.empty() ? mosquitto_strerror(code) : cause);
}

}  // namespace edgepipe::mqtt
