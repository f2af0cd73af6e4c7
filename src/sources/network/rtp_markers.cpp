#include "sources/network/rtp_markers.hpp"

#include <memory>
#include <optional>

#include "sources/network/rtp_packet.hpp"

namespace edgepipe {
namespace {

class MarkerFilter {
 public:
  MarkerFilter(GstPad* pad, VideoCodec codec) : pad_(pad), codec_(codec) {}

  GstPadProbeReturn take(GstPadProbeInfo* info) {
    GstBuffer* buffer = gst_pad_probe_info_get_buffer(info);
    const std::optional packet = RtpPacket::parse(buffer);
    if (!packet) return GST_PAD_PROBE_OK;
    if (last_ && last_->has_marker) verify(*last_, *packet);
    last_ = packet;
    has_seen_keyframe_ = has_seen_keyframe_ || packet->has_key_slice(codec_);
    if (!packet->has_marker || is_trusted()) return GST_PAD_PROBE_OK;
    held_.reset(buffer);
    return GST_PAD_PROBE_HANDLED;
  }

 private:
  static constexpr int kTrueMarkersToTrust = 2;

  bool is_trusted() const { return !has_erred_ && true_markers_ >= kTrueMarkersToTrust; }

  /// A camera's clock may stand still, so the slices count too.
  void verify(const RtpPacket& marked, const RtpPacket& next) {
    const bool is_true = marked.timestamp != next.timestamp ||
                         (marked.has_slice(codec_) && next.begins_picture(codec_));
    has_erred_ = has_erred_ || !is_true;
    if (has_seen_keyframe_ && true_markers_ < kTrueMarkersToTrust) ++true_markers_;
    if (!held_) return;
    GstBuffer* buffer = held_.release();
    if (!is_true) {
      buffer = gst_buffer_make_writable(buffer);
      gst_buffer_memset(buffer, 1, static_cast<guint8>(marked.payload_type), 1);
    }
    // If this fails, so does the packet that follows, whose result the element gets.
    gst_pad_chain(gst::Ptr<GstPad>(gst_pad_get_peer(pad_)).get(), buffer);
  }

  GstPad* pad_;
  VideoCodec codec_;
  std::optional<RtpPacket> last_;
  gst::Ptr<GstBuffer> held_;
  bool has_seen_keyframe_ = false;
  bool has_erred_ = false;
  int true_markers_ = 0;  ///< Since a keyframe, which has the most slices.
};

}  // namespace

void clear_false_markers(GstElement* element, VideoCodec codec) {
  const gst::Ptr<GstPad> pad(gst_element_get_static_pad(element, "src"));
  gst::add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER,
                 [filter = std::make_shared<MarkerFilter>(pad.get(), codec)](
                     GstPadProbeInfo* info) { return filter->take(info); });
}

}  // namespace edgepipe
