#include "sources/network/rtp_shortcut.hpp"

#include <utility>

#include "sources/network/rtp_fragments.hpp"
#include "sources/network/rtp_packet.hpp"

namespace edgepipe {
namespace {

class RtpShortcut {
 public:
  RtpShortcut(gst::Ptr<GstCaps> caps, VideoCodec codec, GstElement* target)
      : caps_(gst_caps_make_writable(caps.release())),
        target_(gst_element_get_static_pad(target, "sink")),
        fragments_(codec) {
    GstStructure* track = gst_caps_get_structure(caps_.get(), 0);
    gst_structure_set_name(track, "application/x-rtp");
    gst_structure_get_int(track, "payload", &payload_type_);
    gst_structure_get_int(track, "clock-rate", &clock_rate_);
  }

  GstPadProbeReturn take(GstBuffer* buffer) {
    GstMapInfo mapped{};
    if (gst_buffer_map(buffer, &mapped, GST_MAP_READ) == FALSE) return GST_PAD_PROBE_DROP;
    const std::string_view bytes(reinterpret_cast<const char*>(mapped.data), mapped.size);
    const std::optional packet = RtpPacket::parse(bytes);
    const bool is_announced = packet && packet->payload_type == payload_type_ && clock_rate_ > 0;
    gst::Ptr<GstBuffer> whole = is_announced ? fragments_.take(bytes) : nullptr;
    gst_buffer_unmap(buffer, &mapped);
    if (packet && !is_announced && !timestamp_) return GST_PAD_PROBE_REMOVE;
    if (!packet || !is_announced) return GST_PAD_PROBE_DROP;

    if (!timestamp_) begin();
    ticks_ += static_cast<std::int32_t>(packet->timestamp - timestamp_.value_or(packet->timestamp));
    timestamp_ = packet->timestamp;
    if (ticks_ < 0) ticks_ = first_ticks();
    if (whole) {
      whole->pts = gst_util_uint64_scale_int(ticks_, GST_SECOND, clock_rate_);
      gst_pad_chain(target_.get(), whole.release());  // Whatever fails posts its error.
    }
    return GST_PAD_PROBE_DROP;
  }

 private:
  /// Frames that are shown before the first may follow it.
  std::int64_t first_ticks() const { return std::int64_t{60} * clock_rate_; }

  void begin() {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (GstEvent* event : {gst_event_new_stream_start("video"), gst_event_new_caps(caps_.get()),
                            gst_event_new_segment(&segment)})
      gst_pad_send_event(target_.get(), event);
    ticks_ = first_ticks();
  }

  gst::Ptr<GstCaps> caps_;
  gst::Ptr<GstPad> target_;
  FragmentJoiner fragments_;
  int payload_type_ = -1;
  int clock_rate_ = 0;
  std::optional<std::uint32_t> timestamp_;
  std::int64_t ticks_ = 0;
};

}  // namespace

void take_rtp_directly(GstElement* manager, gst::Ptr<GstCaps> caps, VideoCodec codec,
                       GstElement* target) {
  const auto shortcut = std::make_shared<RtpShortcut>(std::move(caps), codec, target);
  gst::connect<void, GstPad*>(manager, "pad-added", [shortcut](GstPad* pad) {
    if (!std::string_view(GST_PAD_NAME(pad)).starts_with("recv_rtp_sink")) return;
    gst::add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [shortcut](GstPadProbeInfo* info) {
      return shortcut->take(gst_pad_probe_info_get_buffer(info));
    });
  });
}

}  // namespace edgepipe
