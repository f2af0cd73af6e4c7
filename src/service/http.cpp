#include "service/http.hpp"

#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/text.hpp"
#include "media/gst/ptr.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kLargestHeaders = 32768;

/// Closing on a client that is still sending could cost it the answer.
constexpr double kLargestDrainedBody = 1e6;

int listen_on(const Address& address) {
  addrinfo wanted{};
  wanted.ai_flags = AI_NUMERICHOST;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found) != 0)
    throw Error(cannot_listen(address, EADDRNOTAVAIL));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> place(found, freeaddrinfo);
  const int port = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int yes = 1;
  if (port >= 0 && setsockopt(port, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
      bind(port, place->ai_addr, place->ai_addrlen) == 0 && listen(port, SOMAXCONN) == 0)
    return port;
  const int cause = errno;
  close(port);
  throw Error(cannot_listen(address, cause));
}

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Request request_of(MHD_Connection* connection, const char* method, const char* path) {
  const MHD_KeyValueIterator add = [](void* held, MHD_ValueKind kind, const char* key,
                                      const char* value) {
    Request& request = *static_cast<Request*>(held);
    if (value != nullptr && kind == MHD_HEADER_KIND)
      request.headers.emplace(lower_case(key), value);
    if (value != nullptr && kind == MHD_GET_ARGUMENT_KIND) request.query.emplace(key, value);
    return MHD_YES;
  };
  Request request{method, path};
  for (const MHD_ValueKind kind : {MHD_HEADER_KIND, MHD_GET_ARGUMENT_KIND})
    MHD_get_connection_values(connection, kind, add, &request);
  return request;
}

/// The options point at the certificate.
std::array<MHD_OptionItem, 4> tls_options(const std::optional<Certificate>& certificate) {
  if (!certificate) return {};
  const auto text = [](MHD_OPTION option, const char* value) {
    return MHD_OptionItem{option, 0, const_cast<char*>(value)};
  };
  return {text(MHD_OPTION_HTTPS_MEM_CERT, certificate->chain.c_str()),
          text(MHD_OPTION_HTTPS_MEM_KEY, certificate->key.c_str()),
          text(MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1")};
}

}  // namespace

void check_certificate(const HttpSpec& spec) {
  if (!spec.certificate) return;
  const MHD_AccessHandlerCallback refuse = [](auto...) { return MHD_NO; };
  MHD_Daemon* trial =
      MHD_start_daemon(MHD_USE_TLS | MHD_USE_NO_LISTEN_SOCKET, 0, nullptr, nullptr, refuse, nullptr,
                       MHD_OPTION_ARRAY, tls_options(spec.certificate).data(), MHD_OPTION_END);
  if (trial != nullptr) return MHD_stop_daemon(trial);
  throw UsageError(
      "'cert_file' and 'key_file' under 'http' must be a certificate and its own key, in PEM and "
      "without a passphrase");
}

/// Hands an answer's stream to the library, in the portions that it asks for.
struct HttpServer::StreamedBody {
  ssize_t read(char* bytes, std::size_t room) {
    connections.continue_stream(socket);
    if (sent == ready.size()) {
      std::optional more = stream();
      if (!more) return MHD_CONTENT_READER_END_OF_STREAM;
      ready = std::move(*more);
      sent = 0;
    }
    const std::size_t count = ready.copy(bytes, room, sent);
    sent += count;
    return static_cast<ssize_t>(count);
  }

  MHD_Response* response() {
    constexpr int kPortion = 65536;
    // Or the kernel would hold seconds of live video for a slow client.
    setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kPortion, sizeof kPortion);
    connections.continue_stream(socket);
    const MHD_ContentReaderCallback on_read = [](void* held, std::uint64_t /*position*/,
                                                 char* bytes, std::size_t room) -> ssize_t {
      try {
        return static_cast<StreamedBody*>(held)->read(bytes, room);
      } catch (const std::exception&) {
        return MHD_CONTENT_READER_END_WITH_ERROR;
      }
    };
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, kPortion, on_read, this, nullptr);
  }

  HttpConnections& connections;
  int socket;
  std::function<std::optional<std::string>()> stream;
  std::string ready = {};
  std::size_t sent = 0;
};

struct HttpServer::Exchange {
  Request request;
  bool is_judged = false;
  std::optional<Answer> answer = {};
  std::optional<StreamedBody> body = {};
};

bool HttpServer::send(MHD_Connection* connection, Exchange& exchange) {
  if (!exchange.answer) return false;
  Answer& answer = *exchange.answer;
  const int socket = socket_of(connection);
  connections_.begin_sending(socket, answer.body.size());
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      answer.stream
          ? exchange.body.emplace(StreamedBody{connections_, socket, std::move(answer.stream)})
                .response()
          : MHD_create_response_from_buffer(answer.body.size(), answer.body.data(),
                                            MHD_RESPMEM_PERSISTENT),
      MHD_destroy_response);
  const auto add = [&](const char* name, const std::string& value) {
    MHD_add_response_header(response.get(), name, value.c_str());
  };
  add("Content-Type", answer.type);
  add("Connection", "close");  // So that each connection's limits are those of one request.
  add("Cache-Control", "no-store");
  add("Cross-Origin-Resource-Policy", "same-origin");
  add("X-Content-Type-Options", "nosniff");
  add("Content-Security-Policy",
      "default-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "
      "frame-ancestors 'none'");
  if (answer.status == 401) add("WWW-Authenticate", R"(Basic realm="edgepipe", charset="UTF-8")");
  if (exchange.body) add("X-Accel-Buffering", "no");  // For nginx.
  if (!answer.file_name.empty()) {
    add("Content-Disposition",
        "attachment; filename*=UTF-8''" +
            gst::take(g_uri_escape_string(answer.file_name.c_str(), nullptr, FALSE)));
  }
  return MHD_queue_response(connection, answer.status, response.get()) == MHD_YES;
}

HttpServer::HttpServer(HttpSpec spec, ServiceApi& api)
    : routes_(api), spec_(std::move(spec)), port_(listen_on(spec_.address)) {}

void HttpServer::start() {
  if (daemon_ != nullptr) return;
  const MHD_AccessHandlerCallback on_request = [](void* self, MHD_Connection* connection,
                                                  const char* path, const char* method,
                                                  const char* /*version*/, const char* body,
                                                  std::size_t* body_bytes, void** exchange) {
    try {
      if (*exchange == nullptr) *exchange = new Exchange{request_of(connection, method, path)};
      const bool goes_on = static_cast<HttpServer*>(self)->advance(
          connection, *static_cast<Exchange*>(*exchange), {body, std::exchange(*body_bytes, 0)});
      return goes_on ? MHD_YES : MHD_NO;
    } catch (const std::exception&) {
      return MHD_NO;
    }
  };
  const MHD_RequestCompletedCallback on_completion =
      [](void* /*self*/, MHD_Connection* /*connection*/, void** exchange,
         MHD_RequestTerminationCode /*how*/) {
        delete static_cast<Exchange*>(std::exchange(*exchange, nullptr));
      };
  const MHD_NotifyConnectionCallback on_connection = [](void* held, MHD_Connection* connection,
                                                        void** /*context*/,
                                                        MHD_ConnectionNotificationCode what) {
    auto& connections = *static_cast<HttpConnections*>(held);
    if (what == MHD_CONNECTION_NOTIFY_STARTED) return connections.add(socket_of(connection));
    connections.remove(socket_of(connection));
  };
  // The library's own limit is for those that have been hung up on, and have yet to end.
  const unsigned most = HttpConnections::kMost + 128;
  daemon_ = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                                 MHD_USE_ITC | (certificate_ ? MHD_USE_TLS : MHD_NO_FLAG),
                             0, nullptr, nullptr, on_request, this, MHD_OPTION_LISTEN_SOCKET, port_,
                             MHD_OPTION_CONNECTION_LIMIT, most, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                             kLargestHeaders, MHD_OPTION_NOTIFY_COMPLETED, on_completion, nullptr,
                             MHD_OPTION_NOTIFY_CONNECTION, on_connection, &connections_,
                             MHD_OPTION_ARRAY, tls_options(certificate_).data(), MHD_OPTION_END);
  if (daemon_ == nullptr) throw Error(cannot_listen(spec().address, errno));
}

bool HttpServer::advance(MHD_Connection* connection, Exchange& exchange,
                         std::string_view more_body) {
  auto& [request, is_judged, answer, body] = exchange;
  if (!std::exchange(is_judged, true)) {
    answer = refusal_of(request, spec());
    const bool is_drained = answer && answer->status == 413 &&
                            !request.headers.contains("expect") &&
                            to_number(request.header("content-length")) <= kLargestDrainedBody;
    if (!answer || is_drained) return true;
  } else if (!more_body.empty()) {
    if (!answer && !request.only_reads()) request.body += more_body;
    return true;
  }
  connections_.begin_work(socket_of(connection));
  const HttpSpec rules = spec();
  if (!answer) answer = refusal_of(request, rules);  // They may have changed meanwhile.
  if (!answer) answer = routes_.answer(request, rules_for(request, rules));
  return send(connection, exchange);
}

HttpServer::~HttpServer() { close(); }

bool HttpServer::close() {
  if (!closing_.valid()) {
    shutdown(port_, SHUT_RDWR);
    closing_ = std::async(std::launch::async, [daemon = daemon_, port = port_] {
      if (daemon != nullptr) return MHD_stop_daemon(daemon);
      ::close(port);
    });
  }
  return is_ready(closing_);
}

HttpSpec HttpServer::spec() const {
  const std::scoped_lock lock(mutex_);
  return spec_;
}

void HttpServer::change(const HttpSpec& spec) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(spec_, spec) != spec) connections_.end_streams();
}

}  // namespace edgepipe
