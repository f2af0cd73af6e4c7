#pragma once

#include <future>
#include <mutex>

#include "graph/service_file.hpp"
#include "service/http_connections.hpp"
#include "service/routes.hpp"

struct MHD_Connection;
struct MHD_Daemon;

namespace edgepipe {

/// Throws `UsageError` unless it has none, or one that can be served.
void check_certificate(const HttpSpec& spec);

/// The service's routes, on one address.
class HttpServer {
 public:
  /// Takes the port, or throws. Requests wait for `start`.
  HttpServer(HttpSpec spec, ServiceApi& api);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  void start();

  HttpSpec spec() const;

  /// For the same address and certificate. If the rules of access differ, streams end.
  void change(const HttpSpec& spec);

  /// Call it often. It ends the requests that take too long.
  void sweep() { connections_.sweep(); }

  /// Frees the port at once. Returns whether its last requests have ended too.
  bool close();

 private:
  struct StreamedBody;
  struct Exchange;

  /// For each part of a request, on its connection's thread. Returns false to hang up.
  bool advance(MHD_Connection* connection, Exchange& exchange, std::string_view more_body);

  bool send(MHD_Connection* connection, Exchange& exchange);

  Routes routes_;
  mutable std::mutex mutex_;
  HttpSpec spec_;
  const std::optional<Certificate> certificate_ = spec_.certificate;  ///< The daemon points at it.
  HttpConnections connections_;
  int port_;  ///< The daemon's, once there is one.
  MHD_Daemon* daemon_ = nullptr;
  std::future<void> closing_;  ///< Last, so that the threads end first.
};

}  // namespace edgepipe
