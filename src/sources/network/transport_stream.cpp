#include "sources/network/transport_stream.hpp"

#include <map>
#include <string>
#include <utility>

extern "C" {
#include <libavutil/intreadwrite.h>
}

namespace edgepipe {
namespace {

/// Reads the sender's clock, the PCR, which jumps when the sender is restarted.
class SenderClock {
 public:
  /// Buffers need not hold whole packets.
  bool jumps_in(GstBuffer* buffer) {
    unread_ += gst::bytes_of(buffer);
    bool jumps = false;
    std::size_t at = unread_.find(kTransportStreamSync);
    while (at != std::string::npos && at + kTransportPacketBytes <= unread_.size()) {
      jumps = jumps_at(reinterpret_cast<const std::uint8_t*>(&unread_[at])) || jumps;
      at = unread_.find(kTransportStreamSync, at + kTransportPacketBytes);
    }
    unread_.erase(0, at);
    return jumps;
  }

 private:
  bool jumps_at(const std::uint8_t* packet) {
    constexpr std::uint32_t kTicksASecond = 45'000;  // Of its upper 32 bits, which wrap as it does.
    const bool has_clock = (packet[3] & 0x20) != 0 && packet[4] >= 7 && (packet[5] & 0x10) != 0;
    if (!has_clock) return false;
    const std::uint32_t now = AV_RB32(packet + 6);
    const auto [known, is_new] = latest_.try_emplace(AV_RB16(packet + 1) & 0x1fff, now);
    return is_new || now - std::exchange(known->second, now) > kTicksASecond;
  }

  std::string unread_;
  std::map<int, std::uint32_t> latest_;  ///< By the packets' id.
};

}  // namespace

gst::Ptr<GstCaps> transport_stream_caps() {
  return gst::Ptr<GstCaps>(gst_caps_from_string("video/mpegts, systemstream=true"));
}

// It leaves the stamps alone while everything arrives at one time. It needs the true time only to
// go on from there after a loss or a jump.
void keep_senders_stamps(GstElement* element) {
  GstElementFactory* factory = gst_element_get_factory(element);
  if (factory == nullptr || std::string_view(GST_OBJECT_NAME(factory)) != "tsdemux") return;
  const auto probe = [clock = SenderClock(),
                      time = GST_CLOCK_TIME_NONE](GstPadProbeInfo* info) mutable {
    GstBuffer* buffer = gst_pad_probe_info_get_buffer(info);
    const GstClockTime arrival = GST_BUFFER_DTS_OR_PTS(buffer);
    if (arrival == GST_CLOCK_TIME_NONE) return GST_PAD_PROBE_OK;
    if (clock.jumps_in(buffer) || GST_BUFFER_IS_DISCONT(buffer)) time = arrival;
    info->data = buffer = gst_buffer_make_writable(buffer);
    buffer->pts = buffer->dts = time;
    return GST_PAD_PROBE_OK;
  };
  gst::add_probe(element, "sink", GST_PAD_PROBE_TYPE_BUFFER, probe);
}

}  // namespace edgepipe
