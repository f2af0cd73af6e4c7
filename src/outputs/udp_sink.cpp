#include "base/text.hpp"
#include "media/gst/packing.hpp"
#include "media/gst/sender.hpp"
#include "outputs/output_kinds.hpp"

namespace edgepipe {
namespace {

/// Otherwise its port would be open to the network. Before 1.20.5, udpsink's own `bind-address`
/// fails for IPv6.
void send_from_loopback(GstElement* sink, const OutputTarget& target) {
  const gst::Ptr<GSocketAddress> address(
      g_inet_socket_address_new_from_string(target.address.host.c_str(), 0));
  GError* failure = nullptr;
  const gst::Ptr<GSocket> socket(g_socket_new(g_socket_address_get_family(address.get()),
                                              G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP,
                                              &failure));
  if (socket) g_socket_bind(socket.get(), address.get(), FALSE, &failure);
  if (const gst::Ptr<GError> error(failure); error)
    throw Error(cannot_write(target.label(), error->message));
  g_object_set(sink, "socket", socket.get(), nullptr);
}

/// One RTP session, whatever becomes of the encoder: receivers lock on to the first that they hear.
class UdpSink final : public PacketSink {
 public:
  explicit UdpSink(const OutputTarget& target) {
    const gst::Factory payloader = payloader_of(target.options.get<VideoCodec>("codec"));
    gst::set(sender_.append(payloader), "pt", 96);
    GstElement* socket = sender_.append({"udpsink", gst::kGood});
    gst::set(socket, "host", target.address.host);
    gst::set(socket, "port", target.address.port);
    if (target.address.is_loopback()) send_from_loopback(socket, target);
    GstStructure* stats = nullptr;
    g_signal_emit_by_name(socket, "get-stats", target.address.host.c_str(), target.address.port,
                          &stats);
    const bool resolved = stats != nullptr && gst_structure_n_fields(stats) > 0;
    if (stats != nullptr) gst_structure_free(stats);
    if (!resolved) throw Error(cannot_write(target.label(), "no host has that name"));
    sender_.start_ended_chain();
  }

  Demand demand(const FrameTime& /*time*/) override { return Demand::frame; }
  void finish() override { sender_.finish(); }
  void abort() override { sender_.abort(); }

  void take(Packet packet) override {
    sender_.set_caps(packet.caps.get());
    sender_.push(gst::as_list(packet.shifted({})));
  }

 private:
  gst::Sender sender_{kLivePatience};
};

}  // namespace

std::unique_ptr<PacketSink> open_udp_sink(const OutputTarget& target) {
  return std::make_unique<UdpSink>(target);
}

}  // namespace edgepipe
