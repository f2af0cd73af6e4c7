#include "base/text.hpp"
#include "media/gst/packing.hpp"
#include "media/outputs/output_kinds.hpp"
#include "media/outputs/sender.hpp"

namespace edgepipe {
namespace {

/// One RTP session, whatever becomes of the encoder: receivers lock on to the first that they hear.
class UdpSink final : public PacketSink {
 public:
  explicit UdpSink(const OutputTarget& target) {
    const gst::Factory payloader = payloader_of(target.options.get<VideoCodec>("codec"));
    gst::set(sender_.append(payloader), "pt", 96);
    GstElement* socket = sender_.append({"udpsink", gst::kGood});
    gst::set(socket, "host", target.address.host);
    gst::set(socket, "port", target.address.port);
    if (target.address.is_loopback()) gst::set(socket, "bind-address", target.address.host);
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
