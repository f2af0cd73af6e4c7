#pragma once

#include <future>
#include <memory>
#include <mutex>

#include "graph/service_file.hpp"
#include "service/routes.hpp"

namespace httplib {
class Server;
}  // namespace httplib

namespace edgepipe {

/// The service's routes, on one address.
class HttpServer {
 public:
  /// Takes the port, or throws. Requests wait for `start`.
  HttpServer(HttpSpec spec, Subject& subject);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  void start();

  HttpSpec spec() const;

  /// For the same address, with other rules of access.
  void change(const HttpSpec& spec);

  /// Frees the port at once. Returns whether its last requests have ended too.
  bool close();

 private:
  void add_routes();

  Routes routes_;
  mutable std::mutex mutex_;
  HttpSpec spec_;
  std::unique_ptr<httplib::Server> server_;
  bool closed_ = false;
  std::future<void> listener_;  ///< Last, so that the threads end first.
};

}  // namespace edgepipe
