#include "service/http.hpp"

#include <cerrno>
#include <utility>

#include <httplib.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "service/passing_threads.hpp"
#include "service/snapshot.hpp"

namespace edgepipe {
namespace {

using httplib::Request;
using httplib::Response;

constexpr int kThreads = 32;
constexpr int kClientSeconds = 2;  ///< How long a silent client may keep a thread.
constexpr std::size_t kLargestBody = 65536;
constexpr std::chrono::seconds kSnapshotPatience{3};

class Connections final : public httplib::TaskQueue {
 public:
  /// void, or bool from release 0.14.2 on.
  using Accepted = decltype(std::declval<TaskQueue&>().enqueue({}));

  Accepted enqueue(std::function<void()> serve) override {
    threads_.run(std::move(serve));
    return static_cast<Accepted>(true);
  }

  void shutdown() override { threads_.wait(); }

 private:
  PassingThreads threads_{kThreads};
};

void answer(Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + '\n', "text/plain; charset=utf-8");
}

bool has_credentials(const Request& request, const Credentials& credentials) {
  const std::string right =
      httplib::make_basic_authentication_header(credentials.user, credentials.password).second;
  std::string given = request.get_header_value("Authorization");
  const std::string scheme = "Basic ";
  if (lower_case(given).starts_with(lower_case(scheme))) given.replace(0, scheme.size(), scheme);
  return equal_in_constant_time(given, right);
}

/// Any site can have a name of its own lead to 127.0.0.1, and then read what is served there.
bool is_addressed_directly(const Request& request) {
  const std::optional host = parse_address(request.get_header_value("Host"), 80);
  return host && host->is_numeric();
}

}  // namespace

HttpServer::HttpServer(HttpSpec spec, Subject subject)
    : subject_(std::move(subject)),
      spec_(std::move(spec)),
      server_(std::make_unique<httplib::Server>()) {
  server_->new_task_queue = [] { return new Connections; };
  server_->set_keep_alive_timeout(1);
  server_->set_read_timeout(kClientSeconds);
  server_->set_write_timeout(kClientSeconds);
  server_->set_payload_max_length(kLargestBody);
  server_->set_default_headers(
      {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
  // The library's own choice would let a second process share the port unnoticed.
  server_->set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  add_routes();
  // NOLINTNEXTLINE(readability-redundant-string-cstr): Ubuntu 22.04's release takes no string.
  if (!server_->bind_to_port(spec_.address.host.c_str(), spec_.address.port)) {
    throw Error(cannot_listen(spec_.address, errno));
  }
}

void HttpServer::start() {
  if (listener_.valid()) return;
  listener_ = std::async(std::launch::async, [this] { server_->listen_after_bind(); });
  // Until then, it would not notice being stopped.
  while (!server_->is_running() &&
         listener_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
    continue;
}

HttpServer::~HttpServer() { close(); }

bool HttpServer::close() {
  start();  // The library closes only a port that it is serving.
  if (!std::exchange(closed_, true)) server_->stop();
  return is_ready(listener_);
}

HttpSpec HttpServer::spec() const {
  const std::scoped_lock lock(mutex_);
  return spec_;
}

void HttpServer::change(const HttpSpec& spec) {
  const std::scoped_lock lock(mutex_);
  spec_ = spec;
}

void HttpServer::add_routes() {
  server_->set_pre_routing_handler([this](const Request& request, Response& response) {
    using Verdict = httplib::Server::HandlerResponse;
    return admit(request, response) ? Verdict::Unhandled : Verdict::Handled;
  });
  server_->Get("/", [](const Request& /*request*/, Response& response) {
    answer(response, 200, "/healthz\n/metrics\n/api/status\n/api/pipelines/NAME/snapshot.jpg");
  });
  server_->Get("/healthz", [this](const Request& /*request*/, Response& response) {
    const bool healthy = is_healthy(subject_.status());
    answer(response, healthy ? 200 : 503, healthy ? "ok" : "degraded");
  });
  server_->Get("/api/status", [this](const Request& /*request*/, Response& response) {
    response.set_content(to_json(subject_.status()), "application/json");
  });
  server_->Get("/metrics", [this](const Request& /*request*/, Response& response) {
    response.set_content(to_metrics(subject_.status(), read_telemetry("/sys")),
                         "text/plain; version=0.0.4; charset=utf-8");
  });
  server_->Get(
      R"(/api/pipelines/([^/]{1,100})/snapshot\.jpg)",
      [this](const Request& request, Response& response) { send_snapshot(request, response); });
}

bool HttpServer::admit(const Request& request, Response& response) const {
  const HttpSpec rules = spec();
  if (request.path == "/healthz") return true;
  if (!rules.credentials.empty()) {
    if (has_credentials(request, rules.credentials)) return true;
    response.set_header("WWW-Authenticate", R"(Basic realm="edgepipe", charset="UTF-8")");
    answer(response, 401, "give the user and the password of the service file");
    return false;
  }
  if (rules.is_public || is_addressed_directly(request)) return true;
  answer(response, 403,
         "ask for localhost or an IP address, or give 'http' credentials or 'public: true'");
  return false;
}

void HttpServer::send_snapshot(const Request& request, Response& response) const {
  const auto frame = subject_.snapshot(request.matches[1], request.get_param_value("stage"));
  if (!frame) return answer(response, 404, "there is no such pipeline or stage; see /api/status");
  try {
    if (frame->valid() && frame->wait_for(kSnapshotPatience) == std::future_status::ready) {
      return response.set_content(to_jpeg(frame->get()), "image/jpeg");
    }
    answer(response, 503, "no picture is coming; see /api/status");
  } catch (const std::future_error&) {
    answer(response, 503, "the pipeline has just changed; try again");
  } catch (const std::exception& error) {
    answer(response, 500, error.what());
  }
}

}  // namespace edgepipe
