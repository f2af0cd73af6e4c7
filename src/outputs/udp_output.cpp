#include "base/text.hpp"
#include "media/gst/packing.hpp"
#include "media/gst/sender.hpp"
#include "media/packet.hpp"
#include "outputs/output_type.hpp"
#include "outputs/sending_output.hpp"

namespace edgepipe {
namespace {

/// Otherwise its port would be open to the network. Before 1.20.5, udpsink's own `bind-address`
/// fails for IPv6.
void send_from_loopback(GstElement* sink, const std::string& host) {
  const gst::Ptr<GSocketAddress> address(g_inet_socket_address_new_from_string(host.c_str(), 0));
  GError* failure = nullptr;
  const gst::Ptr<GSocket> socket(g_socket_new(g_socket_address_get_family(address.get()),
                                              G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP,
                                              &failure));
  if (socket) g_socket_bind(socket.get(), address.get(), FALSE, &failure);
  if (const gst::Ptr<GError> error(failure); error) throw Error(error->message);
  g_object_set(sink, "socket", socket.get(), nullptr);
}

/// One RTP session, whatever becomes of the encoder: receivers lock on to the first that they hear.
class UdpOutput final : public SendingOutput<PacketSink> {
 public:
  UdpOutput(Address address, VideoCodec codec, const std::string& label)
      : SendingOutput(label, kLivePatience), address_(std::move(address)) {
    start(codec);
  }

  void write(const Packet& packet) override {
    if (packet.codec() != codec_) start(packet.codec());
    send([&](gst::Sender& sender) { sender.set_caps(packet.caps.get()); });
    send_frame(gst::as_list(packet.shifted({})));
  }

 private:
  void start(VideoCodec codec) {
    codec_ = codec;
    restart([this](gst::Sender& sender) {
      gst::set(sender.append(payloader_of(codec_)), "pt", 96);
      GstElement* socket = sender.append({"udpsink", gst::kGood});
      gst::set(socket, "host", address_.host);
      gst::set(socket, "port", address_.port);
      if (address_.is_loopback()) send_from_loopback(socket, address_.host);
      GstStructure* stats = nullptr;
      g_signal_emit_by_name(socket, "get-stats", address_.host.c_str(), address_.port, &stats);
      const bool resolved = stats != nullptr && gst_structure_n_fields(stats) > 0;
      if (stats != nullptr) gst_structure_free(stats);
      if (!resolved) throw Error("no host has that name");
      sender.start_ended_chain();
      return "";
    });
  }

  Address address_;
  VideoCodec codec_ = VideoCodec::h264;
};

OutputSetup configure_udp(const OutputRequest& request) {
  const NetworkUri url = request.uri.network(0, "udp://127.0.0.1:5000");
  if (url.path.size() > 1 || !url.credentials.empty())
    request.uri.refuse("udp:// takes only a host and a port, as in udp://127.0.0.1:5000");
  const EncoderKeys encoder = read_encoder_keys(request.arguments, request.entry);
  const auto open = [address = url.address, codec = encoder.codec](const OutputContext& context) {
    return std::make_unique<UdpOutput>(address, codec, context.label);
  };
  const std::string label = "udp://" + url.address.text();
  return {.takes = TakesPackets{.open = open, .encoder = encoder, .takes_camera_sound = false},
          .label = label,
          .is_video = true,
          .needs_real_time = true,
          .claims = {{label}}};
}

const OutputRegistration kUdpOutput({{"udp://"}, encoder_parameters(), configure_udp});

}  // namespace
}  // namespace edgepipe
