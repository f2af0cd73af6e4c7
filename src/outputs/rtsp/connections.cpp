#include "outputs/rtsp/connections.hpp"

#include <algorithm>
#include <thread>

#include <linux/tcp.h>
#include <netinet/in.h>

#include "base/descriptors.hpp"
#include "outputs/rtsp/server.hpp"

namespace edgepipe::rtsp {
namespace {

constexpr std::ptrdiff_t kMostWaiting = 128;
constexpr std::chrono::seconds kTimeToJoin{30};

/// GStreamer reads headers with a system call for each byte, so a flood would take the cameras'
/// CPU.
constexpr std::chrono::milliseconds kBetweenConnections{20};
constexpr int kConnectionsAtOnce = 8;

/// A whole handshake takes a quarter of this. Parsed, a byte of headers may take 18 of memory.
constexpr std::uint64_t kMostBytes = 8192;

/// For a viewer's reports and keep-alives.
constexpr std::uint64_t kViewerBytesPerSweep = 400;

template <typename Object>
Owned<Object> if_alive(GWeakRef& reference) {
  return Owned<Object>(static_cast<Object*>(g_weak_ref_get(&reference)));
}

std::uint64_t bytes_received(GSocket* socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(g_socket_get_fd(socket), IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_bytes_received;
}

}  // namespace

Connections::Connection::Connection(GSocket* own) { g_weak_ref_set(&socket, own); }

Connections::Connection::~Connection() {
  g_weak_ref_clear(&client);
  g_weak_ref_clear(&socket);
}

bool Connections::Connection::has_session() {
  const Owned<GstRTSPClient> alive = if_alive<GstRTSPClient>(client);
  GList* sessions = alive ? gst_rtsp_client_session_filter(alive.get(), nullptr, nullptr) : nullptr;
  const bool has_any = sessions != nullptr;
  g_list_free_full(sessions, g_object_unref);
  return has_any;
}

void Connections::Connection::hang_up() {
  if (const auto open = if_alive<GSocket>(socket))
    g_socket_shutdown(open.get(), TRUE, TRUE, nullptr);
  is_ending = true;
}

void Connections::forget_closed() {
  all_.remove_if([](Connection& each) { return !if_alive<GSocket>(each.socket); });
}

bool Connections::make_room() {
  next_turn_ = std::max(next_turn_, Clock::now() - kConnectionsAtOnce * kBetweenConnections) +
               kBetweenConnections;
  std::this_thread::sleep_until(next_turn_);
  const std::scoped_lock lock(mutex_);
  forget_closed();
  const auto is_waiting = [](const Connection& each) { return each.is_waiting && !each.is_ending; };
  const bool has_room = all_.size() < kMost && !are_descriptors_scarce();
  if (has_room && std::ranges::count_if(all_, is_waiting) < kMostWaiting) return true;
  if (const auto oldest = std::ranges::find_if(all_, is_waiting); oldest != all_.end())
    oldest->hang_up();
  return has_room;
}

void Connections::note(GstRTSPClient* client) {
  GSocket* socket = gst_rtsp_connection_get_read_socket(gst_rtsp_client_get_connection(client));
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find_if(
      all_, [&](Connection& each) { return if_alive<GSocket>(each.socket).get() == socket; });
  Connection& connection = known != all_.end() ? *known : all_.emplace_back(socket);
  connection.is_waiting = known == all_.end();
  g_weak_ref_set(&connection.client, client);
}

void Connections::sweep() {
  const std::scoped_lock lock(mutex_);
  forget_closed();
  for (Connection& each : all_) {
    const Owned<GSocket> socket = if_alive<GSocket>(each.socket);
    const std::uint64_t received = socket ? bytes_received(socket.get()) : 0;
    each.is_waiting = !each.has_session();
    if (!each.is_waiting) {
      each.waiting_since = Clock::now();
      each.excused_bytes = std::min(received, each.excused_bytes + kViewerBytesPerSweep);
    }
    if (received > each.excused_bytes + kMostBytes ||
        Clock::now() > each.waiting_since + kTimeToJoin)
      each.hang_up();
  }
}

}  // namespace edgepipe::rtsp
