#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "base/address.hpp"
#include "outputs/rtsp/audience.hpp"
#include "outputs/rtsp/connections.hpp"

namespace edgepipe::rtsp {

struct Unref {
  void operator()(gpointer object) const { g_object_unref(object); }
};

template <typename Object>
using Owned = std::unique_ptr<Object, Unref>;

/// One port, shared by the outputs that name it, and open for as long as any of them is.
class Server : public std::enable_shared_from_this<Server> {
 public:
  /// Throws if it cannot listen there.
  static std::shared_ptr<Server> at(const Address& address);

  explicit Server(Address address);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// The stream is served until the last holder lets go. One that is there already keeps its
  /// viewers if its tracks and credentials are the same, and is replaced if not.
  std::shared_ptr<Audience> serve(const std::string& path, const Tracks& tracks,
                                  const Credentials& credentials);

 private:
  struct Stream {
    Tracks tracks;
    Credentials credentials;
    std::shared_ptr<Audience> audience;
    std::weak_ptr<Audience> lease;
  };

  void listen();
  void accept(GSocket* port);
  void withdraw(const std::string& path, const Audience* audience);

  Address address_;
  std::shared_ptr<Connections> connections_ = std::make_shared<Connections>();
  Owned<GstRTSPServer> server_;
  Owned<GstRTSPMountPoints> mounts_;
  Owned<GstRTSPAuth> auth_;
  std::unique_ptr<GMainContext, decltype(&g_main_context_unref)> context_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;

  std::recursive_mutex mutex_;  ///< A lease may end while another is being looked at.
  std::map<std::string, Stream> streams_;
};

}  // namespace edgepipe::rtsp
