#include "outputs/rtsp/server.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include <sys/socket.h>

#include "base/error.hpp"
#include "outputs/rtsp/clients.hpp"

namespace edgepipe::rtsp {
namespace {

constexpr const char* kAnybody = "anybody";
constexpr guint kSweepMilliseconds = 100;
constexpr int kReceiveBufferBytes = 4096;
constexpr int kBacklog = 64;

/// For RTP over UDP. They lie below the kernel's own range.
constexpr guint16 kFirstRtpPort = 20000;
constexpr guint16 kLastRtpPort = 29999;

/// A role's name must be a plain word.
std::string role_of(const Credentials& credentials) {
  if (credentials.empty()) return kAnybody;
  return "user-" +
         gst::take(g_compute_checksum_for_string(G_CHECKSUM_SHA256, credentials.user.c_str(), -1));
}

auto token_for(const std::string& role) {
  return std::unique_ptr<GstRTSPToken, decltype(&gst_rtsp_token_unref)>(
      gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, role.c_str(), nullptr),
      gst_rtsp_token_unref);
}

void permit(GstRTSPMediaFactory* factory, const std::string& role, bool may_watch) {
  gst_rtsp_media_factory_add_role(factory, role.c_str(), GST_RTSP_PERM_MEDIA_FACTORY_ACCESS,
                                  G_TYPE_BOOLEAN, TRUE, GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT,
                                  G_TYPE_BOOLEAN, may_watch ? TRUE : FALSE, nullptr);
}

GstRTSPMediaFactory* make_factory(const Address& address, const Credentials& credentials,
                                  const std::shared_ptr<Audience>& audience) {
  const gst::Factory payloader = payloader_of(VideoCodec::h264);
  if (!gst::is_installed(payloader)) throw Error(gst::missing(payloader));
  GstRTSPMediaFactory* factory = gst_rtsp_media_factory_new();
  gst_rtsp_media_factory_set_protocols(
      factory, static_cast<GstRTSPLowerTrans>(GST_RTSP_LOWER_TRANS_UDP | GST_RTSP_LOWER_TRANS_TCP));
  if (!address.is_any()) {
    // Or its UDP ports would be open on every interface.
    const Owned<GstRTSPAddressPool> ports(gst_rtsp_address_pool_new());
    gst_rtsp_address_pool_add_range(ports.get(), address.host.c_str(), address.host.c_str(),
                                    kFirstRtpPort, kLastRtpPort, 0);
    gst_rtsp_media_factory_set_address_pool(factory, ports.get());
  }
  permit(factory, kAnybody, false);  // So that it is asked for credentials, not told "not found".
  permit(factory, role_of(credentials), true);

  g_object_set_data(G_OBJECT(factory), kAudienceKey, audience.get());
  gst::connect<void, GstRTSPMedia*>(factory, "media-configure", [audience](GstRTSPMedia* media) {
    audience->admit(media, gst_rtsp_context_get_current()->client);
  });
  return factory;
}

GstRTSPServer* new_server() {
  gst::start();
  return gst_rtsp_server_new();
}

int error_number_of(const GError& error) {
  if (error.code == G_IO_ERROR_ADDRESS_IN_USE) return EADDRINUSE;
  return error.code == G_IO_ERROR_PERMISSION_DENIED ? EACCES : EADDRNOTAVAIL;
}

}  // namespace

std::shared_ptr<Server> Server::at(const Address& address) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Server>> servers;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Server> server = servers[address.text()].lock();
  if (!server) servers[address.text()] = server = std::make_shared<Server>(address);
  return server;
}

Server::Server(Address address)
    : address_(std::move(address)),
      server_(new_server()),
      mounts_(gst_rtsp_server_get_mount_points(server_.get())),
      auth_(gst_rtsp_auth_new()),
      context_(g_main_context_new(), g_main_context_unref) {
  gst_rtsp_auth_set_supported_methods(auth_.get(), GST_RTSP_AUTH_DIGEST);
  gst_rtsp_auth_set_realm(auth_.get(), "edgepipe");
  gst_rtsp_auth_set_default_token(auth_.get(), token_for(kAnybody).get());
  gst_rtsp_server_set_auth(server_.get(), auth_.get());
  guard_clients(server_.get(), connections_);
  listen();
}

void Server::listen() {
  gst_rtsp_server_set_address(server_.get(), address_.host.c_str());
  gst_rtsp_server_set_service(server_.get(), std::to_string(address_.port).c_str());
  gst_rtsp_server_set_backlog(server_.get(), kBacklog);
  GError* failure = nullptr;
  const Owned<GSocket> socket(gst_rtsp_server_create_socket(server_.get(), nullptr, &failure));
  if (const gst::Ptr<GError> error(failure); !socket) {
    throw Error(cannot_listen(address_, error ? error_number_of(*error) : EADDRNOTAVAIL));
  }
  // Connections inherit it. What is in there gets parsed even after a hang-up.
  g_socket_set_option(socket.get(), SOL_SOCKET, SO_RCVBUF, kReceiveBufferBytes, nullptr);
  GSource* port = g_socket_create_source(socket.get(), G_IO_IN, nullptr);
  const GSocketSourceFunc on_connection = [](GSocket* ready, GIOCondition,
                                             gpointer self) -> gboolean {
    static_cast<Server*>(self)->accept(ready);
    return G_SOURCE_CONTINUE;
  };
  g_source_set_callback(port, G_SOURCE_FUNC(on_connection), this, nullptr);
  GSource* timer = g_timeout_source_new(kSweepMilliseconds);
  const auto sweep = [](gpointer held) -> gboolean {
    const auto* self = static_cast<Server*>(held);
    end_vanished_sessions(self->server_.get());
    self->connections_->sweep();
    return G_SOURCE_CONTINUE;
  };
  g_source_set_callback(timer, sweep, this, nullptr);
  thread_ = std::thread([this, sources = std::array{port, timer}] {
    for (GSource* source : sources) g_source_attach(source, context_.get());
    while (!stopping_) g_main_context_iteration(context_.get(), TRUE);
    for (GSource* source : sources) {
      g_source_destroy(source);
      g_source_unref(source);
    }
  });
}

void Server::accept(GSocket* port) {
  if (connections_->make_room()) {
    gst_rtsp_server_io_func(port, G_IO_IN, server_.get());
    return;
  }
  const Owned<GSocket> refused(g_socket_accept(port, nullptr, nullptr));
}

Server::~Server() {
  stopping_ = true;
  g_main_context_wakeup(context_.get());
  thread_.join();
  close_clients(server_.get());
}

std::shared_ptr<Audience> Server::serve(const std::string& path, const Tracks& tracks,
                                        const Credentials& credentials) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = streams_.find(path); found != streams_.end()) {
    const Stream& stream = found->second;
    std::shared_ptr<Audience> lease = stream.lease.lock();
    if (lease && stream.tracks == tracks && stream.credentials == credentials) return lease;
    withdraw(path, stream.audience.get());
  }
  const auto audience = std::make_shared<Audience>(tracks);
  gst_rtsp_mount_points_add_factory(mounts_.get(), path.c_str(),
                                    make_factory(address_, credentials, audience));
  if (!credentials.empty()) {
    gst_rtsp_auth_add_digest(auth_.get(), credentials.user.c_str(), credentials.password.c_str(),
                             token_for(role_of(credentials)).get());
  }
  std::shared_ptr<Audience> lease(
      audience.get(), [server = shared_from_this(), path, audience](Audience* /*same*/) mutable {
        // The deleter itself lasts as long as any weak pointer does.
        std::exchange(server, nullptr)->withdraw(path, audience.get());
      });
  streams_[path] = {tracks, credentials, audience, lease};
  return lease;
}

void Server::withdraw(const std::string& path, const Audience* audience) {
  const std::scoped_lock lock(mutex_);
  const auto found = streams_.find(path);
  if (found == streams_.end() || found->second.audience.get() != audience) return;
  const Stream stream = std::move(streams_.extract(found).mapped());
  gst_rtsp_mount_points_remove_factory(mounts_.get(), path.c_str());
  stream.audience->dismiss();
  const std::string& user = stream.credentials.user;
  const auto has_user = [&](const auto& other) { return other.second.credentials.user == user; };
  if (!user.empty() && std::ranges::none_of(streams_, has_user)) {
    gst_rtsp_auth_remove_digest(auth_.get(), user.c_str());
  }
}

}  // namespace edgepipe::rtsp
