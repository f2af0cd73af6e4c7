#include <array>

#include <fmt/core.h>
#include <sys/socket.h>

#include "base/error.hpp"
#include "sources/network/network_bin.hpp"
#include "sources/network/rtp_markers.hpp"
#include "sources/network/rtp_packet.hpp"
#include "sources/network/transport_stream.hpp"

namespace edgepipe {
namespace {

constexpr int kSocketBufferBytes = 8 << 20;  // A keyframe comes at once. The kernel may allow less.
constexpr int kRtpTransportStream = 33;
constexpr int kFirstDynamicRtpType = 96;
constexpr gint64 kWaitMicroseconds = 50'000;

struct UdpSettings : NetworkSettings {
  std::optional<std::string> interface;
};

gst::Ptr<GSocket> listen_for_datagrams(const UdpSettings& settings) {
  const gst::Ptr<GSocketAddress> address(
      g_inet_socket_address_new_from_string(settings.address.host.c_str(), settings.address.port));
  GInetAddress* host = g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address.get()));
  const gboolean is_group = g_inet_address_get_is_multicast(host);
  GError* failure = nullptr;
  gst::Ptr<GSocket> socket(g_socket_new(g_inet_address_get_family(host), G_SOCKET_TYPE_DATAGRAM,
                                        G_SOCKET_PROTOCOL_UDP, &failure));
  // Only a group's port is shared: of two sockets on any other, one would get nothing.
  const bool is_bound =
      socket && g_socket_bind(socket.get(), address.get(), is_group, &failure) != FALSE;
  if (is_bound && is_group != FALSE) {
    g_socket_join_multicast_group(socket.get(), host, FALSE,
                                  settings.interface ? settings.interface->c_str() : nullptr,
                                  &failure);
  }
  if (const gst::Ptr<GError> error(failure); error) {
    if (is_bound)
      throw Error(fmt::format("{}; name this machine's 'interface' to the sender", error->message));
    throw Error(error->code == G_IO_ERROR_ADDRESS_IN_USE
                    ? "the port is in use; stop what has it, or choose another"
                    : "cannot listen there; give an address of this machine and not the sender's, "
                      "or 0.0.0.0, and a port from 1024 up");
  }
  g_socket_set_option(socket.get(), SOL_SOCKET, SO_RCVBUF, kSocketBufferBytes, nullptr);
  return socket;
}

/// No description comes with the stream, so its datagrams have to tell.
struct DatagramFormat {
  gst::Ptr<GstCaps> caps = {};  ///< Null if this datagram does not.
  bool is_rtp = false;
  std::optional<VideoCodec> codec = {};
};

DatagramFormat format_of_datagram(std::string_view bytes) {
  if (bytes.size() >= kTransportPacketBytes && bytes[0] == kTransportStreamSync)
    return {transport_stream_caps()};
  const std::optional packet = RtpPacket::parse(bytes);
  if (!packet) return {};
  const std::optional codec =
      packet->payload_type >= kFirstDynamicRtpType ? packet->likely_codec() : std::nullopt;
  if (!codec && packet->payload_type != kRtpTransportStream) return {};
  const char* name = codec == VideoCodec::h264 ? "H264" : "H265";
  const std::string caps =
      fmt::format("application/x-rtp, media=video, clock-rate=90000, payload={}, encoding-name={}",
                  packet->payload_type, codec ? name : "MP2T");
  return {gst::Ptr<GstCaps>(gst_caps_from_string(caps.c_str())), true, codec};
}

/// The datagram that tells stays in the socket.
DatagramFormat wait_for_format(GSocket* socket, const Address& address, const BinContext& context) {
  const Clock::time_point deadline = Clock::now() + context.spec.timeouts.first_frame;
  bool has_received = false;
  std::array<char, 512> start{};
  while (Clock::now() < deadline && !context.closing.stop_requested()) {
    g_socket_condition_timed_wait(socket, G_IO_IN, kWaitMicroseconds, nullptr, nullptr);
    const ssize_t size = recv(g_socket_get_fd(socket), start.data(), start.size(), MSG_PEEK);
    if (size < 0) continue;
    DatagramFormat format = format_of_datagram({start.data(), static_cast<std::size_t>(size)});
    if (format.caps) return format;
    has_received = true;
    recv(g_socket_get_fd(socket), start.data(), start.size(), 0);
  }
  throw Error(has_received ? "what arrives is neither MPEG-TS nor RTP with H.264 or H.265; have "
                             "the sender use one of these"
                           : nothing_was_sent(context.spec, address));
}

class UdpBin final : public NetworkBin {
 public:
  UdpBin(const BinContext& context, const UdpSettings& settings)
      : NetworkBin(context, {"udpsrc", gst::kGood}) {
    const gst::Ptr<GSocket> socket = listen_for_datagrams(settings);
    const DatagramFormat format = wait_for_format(socket.get(), settings.address, context);
    g_object_set(receiver(), "socket", socket.get(), "caps", format.caps.get(), "auto-multicast",
                 FALSE, nullptr);
    if (!format.is_rtp) {
      gst::Pipeline::link({receiver(), queue()});
      return;
    }
    GstElement* jitter_buffer = context.pipeline.add({"rtpjitterbuffer", gst::kGood});
    gst::set(jitter_buffer, "latency", in_milliseconds(settings.latency));
    gst::set(jitter_buffer, "mode", "none");  // As for RTSP.
    gst::Pipeline::link({receiver(), jitter_buffer, queue()});
    if (format.codec) clear_false_markers(queue(), *format.codec);
  }
};

std::unique_ptr<SourceSettings> configure_udp(const SourceEntry& entry, SourceSpec& spec) {
  auto settings = std::make_unique<SettingsFor<UdpBin, UdpSettings>>();
  const NetworkUri url = settings->read(entry, spec, 0, "0.0.0.0:5000, with its port");
  if (url.path.size() > 1 || !url.credentials.empty())
    entry.uri.refuse("udp:// takes only an address and a port, as in udp://0.0.0.0:5000");
  make_listener(entry.uri, settings->address, spec);
  settings->interface = entry.arguments.find<std::string>("interface");
  return settings;
}

const SourceRegistration kUdpSource({
    .rank = 90,
    .schemes = {"udp://"},
    .parameters = network_parameters(
        {{"interface", Text{15}, {}, "Where to join a multicast group, such as eth0."},
         kLatencyKey}),
    .configure = configure_udp,
    .is_camera = true,
});

}  // namespace
}  // namespace edgepipe
