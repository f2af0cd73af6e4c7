#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "graph/service_file.hpp"
#include "service/status.hpp"

namespace httplib {
class Server;
struct Request;
struct Response;
}  // namespace httplib

namespace edgepipe {

/// The service's routes, on one address.
class HttpServer {
 public:
  /// What it shows. Both are called on its own threads.
  struct Subject {
    std::function<ServiceStatus()> status;

    /// As `Pipeline::snapshot`.
    std::function<std::optional<std::shared_future<Frame>>(const std::string& pipeline,
                                                           const std::string& picture)>
        snapshot;
  };

  /// Takes the port, or throws. Requests wait for `start`.
  HttpServer(HttpSpec spec, Subject subject);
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

  /// Returns false, having answered, if the request may not pass.
  bool admit(const httplib::Request& request, httplib::Response& response) const;

  void send_snapshot(const httplib::Request& request, httplib::Response& response) const;

  Subject subject_;
  mutable std::mutex mutex_;
  HttpSpec spec_;
  std::unique_ptr<httplib::Server> server_;
  bool closed_ = false;
  std::future<void> listener_;  ///< Last, so that the threads end first.
};

}  // namespace edgepipe
