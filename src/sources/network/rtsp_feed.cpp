#include <atomic>
#include <mutex>

#include <fmt/core.h>
#include <gst/rtsp/gstrtspextension.h>

#include "base/text.hpp"
#include "media/gst/rtsp_addresses.hpp"
#include "sources/network/certificate_check.hpp"
#include "sources/network/network_feed.hpp"
#include "sources/network/rtp_markers.hpp"
#include "sources/network/rtp_packet.hpp"

namespace edgepipe {
namespace {

std::string transport_in(const GstRTSPMessage* message) {
  gchar* value = nullptr;
  gst_rtsp_message_get_header(message, GST_RTSP_HDR_TRANSPORT, &value, 0);
  return value != nullptr ? value : "";
}

/// Asked for TCP, some cameras answer without "/TCP", and rtspsrc then waits for UDP on no port.
/// One that names channels does use TCP. Without the header, rtspsrc refuses any other at once.
GstRTSPResult mend_transport(GstRTSPExtension* /*self*/, GstRTSPMessage* request,
                             GstRTSPMessage* answer) {
  std::string transport = transport_in(answer);
  if (transport_in(request).find("/TCP") == std::string::npos ||
      lower_case(transport).find("/tcp") != std::string::npos)
    return GST_RTSP_OK;
  gst_rtsp_message_remove_header(answer, GST_RTSP_HDR_TRANSPORT, -1);
  if (transport.find(";interleaved=") == std::string::npos) return GST_RTSP_OK;
  transport.insert(transport.find(';'), "/TCP");
  return gst_rtsp_message_add_header(answer, GST_RTSP_HDR_TRANSPORT, transport.c_str());
}

void mend_transports() {
  static std::once_flag first;
  std::call_once(first, gst::add_rtsp_extension, "EdgepipeRtspTransport",
                 [](gpointer interface, gpointer /*data*/) {
                   static_cast<GstRTSPExtensionInterface*>(interface)->after_send = mend_transport;
                 });
}

std::optional<VideoCodec> announced_codec(const GstCaps* caps) {
  const gchar* name = gst_structure_get_string(gst_caps_get_structure(caps, 0), "encoding-name");
  if (g_strcmp0(name, "H264") == 0) return VideoCodec::h264;
  return g_strcmp0(name, "H265") == 0 ? std::optional(VideoCodec::h265) : std::nullopt;
}

class RtspFeed final : public NetworkFeed {
 public:
  explicit RtspFeed(const FeedSite& site)
      : NetworkFeed(site, {"rtspsrc", gst::kGood}),
        is_over_udp_(spec().options.find<std::string>("transport") == "udp") {
    gst::set(receiver(), "location", spec().location);
    if (!spec().credentials.empty()) {
      gst::set(receiver(), "user-id", spec().credentials.user);
      gst::set(receiver(), "user-pw", spec().credentials.password);
    }
    gst::set(receiver(), "protocols", is_over_udp_ ? "udp" : "tcp");
    gst::set(receiver(), "latency", count_in(spec(), "latency", std::chrono::milliseconds(1)));
    gst::set(receiver(), "tcp-timeout",
             count_in(spec(), "connect_timeout", std::chrono::microseconds(1)));
    if (spec().kind == SourceKind::rtsps) certificates_.emplace(spec()).apply_to(receiver());

    gst::connect<gboolean, guint, GstCaps*>(
        receiver(), "select-stream",
        [this](guint track, GstCaps* caps) { return wants(track, caps) ? TRUE : FALSE; });
    gst::connect<void, GstPad*>(receiver(), "pad-added",
                                [this](GstPad* pad) { link_to_queue(pad); });
  }

  bool may_work_over_udp() const override { return refused_transport_ && !is_over_udp_; }

  void observe(GstMessage* message) override {
    NetworkFeed::observe(message);
    if (message->type != GST_MESSAGE_ERROR || !is_receiver(message->src)) return;
    const gst::ErrorReport report = gst::error_of(message);
    const auto is = [&](GQuark domain, int code) {
      return g_error_matches(report.error.get(), domain, code) != FALSE;
    };
    if (certificates_ && is(GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN))
      return fail(gst::missing({"srtpdec", gst::kBad}));
    // These say that no track could be set up.
    if (!is(GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND) &&
        !(chosen_ && is(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS)))
      return;
    if (!chosen_) return fail("the camera's stream has no video");
    refused_transport_ = true;
    if (spec().kind == SourceKind::rtsps)
      return fail("the camera does not send its video over the encrypted connection; use rtsp://");
    if (spec().options.find<bool>("refused_tcp"))
      return fail("the camera sends over neither TCP nor UDP; turn on unicast in its settings");
    fail(is_over_udp_ ? "the camera does not send over UDP; set 'transport: tcp'"
                      : "the camera does not send over TCP; set 'transport: udp'");
  }

  std::string explain_silence(const std::string& symptom) const override {
    if (packets_ == 0 || fitting_packets_ > packets_ / 4) return symptom;
    return symptom +
           "; packets arrive, but not of the codec that the camera announces. Turn off its stream "
           "encryption, or choose H.264 or H.265 in its settings";
  }

 private:
  static constexpr int kPacketsToJudge = 16;

  /// Sound and metadata are not even asked for. The first video track is.
  bool wants(guint track, const GstCaps* caps) {
    const gchar* media = gst_structure_get_string(gst_caps_get_structure(caps, 0), "media");
    if (g_strcmp0(media, "audio") == 0) note_sound();
    if (chosen_ || g_strcmp0(media, "video") != 0) return chosen_ == track;
    chosen_ = track;
    if (const std::optional codec = announced_codec(caps)) {
      gst::add_probe(queue(), "sink", GST_PAD_PROBE_TYPE_BUFFER,
                     [this, announced = *codec](GstPadProbeInfo* info) {
                       return check_codec(gst_pad_probe_info_get_buffer(info), announced);
                     });
      clear_false_markers(queue(), *codec);
    }
    return true;
  }

  GstPadProbeReturn check_codec(GstBuffer* buffer, VideoCodec announced) {
    const std::optional packet = RtpPacket::parse(buffer);
    const std::optional sent = packet ? packet->likely_codec() : std::nullopt;
    ++packets_;
    if (sent == announced) ++fitting_packets_;
    if (sent && sent != announced) ++foreign_packets_;
    if (sent == announced) {
      const bool is_proved = fitting_packets_ >= kPacketsToJudge && fitting_packets_ > packets_ / 2;
      return is_proved ? GST_PAD_PROBE_REMOVE : GST_PAD_PROBE_OK;
    }
    if (sent && foreign_packets_ >= kPacketsToJudge && foreign_packets_ > packets_ * 3 / 4) {
      fail(
          fmt::format("packets arrive, but they are {} and the camera announces {}; choose the "
                      "codec again in its settings, and restart it",
                      describe(*sent), describe(announced)));
    }
    // The depayloader would fail on them first, with words that name no cause.
    return sent || fitting_packets_ == 0 ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  }

  std::string explain_connection(const gst::ErrorReport& report) const override {
    if (certificates_ && !certificates_->refusal().empty()) return certificates_->refusal();
    switch (report.error->code) {
      case GST_RESOURCE_ERROR_OPEN_READ:
        // GStreamer 1.20 says this of any 404 too. The error for the answer's status follows.
        return report.details.ends_with("No supported authentication protocol was found")
                   ? ""
                   : report.error->message;
      case GST_RESOURCE_ERROR_NOT_AUTHORIZED: return kCredentialsRefused;
      case GST_RESOURCE_ERROR_NOT_FOUND: return kNoSuchStream;
      case GST_RESOURCE_ERROR_OPEN_READ_WRITE:
        return std::string(kCannotConnect) + (certificates_ ? " and has TLS on that port" : "");
      case GST_RESOURCE_ERROR_READ:
      case GST_RESOURCE_ERROR_WRITE:
        // The message is only "Unhandled error". The details end with the status, or the cause.
        return "the camera does not answer as it should: " + last_detail(report);
      default: return report.error->message;
    }
  }

  bool is_over_udp_;
  std::optional<CertificateCheck> certificates_;
  std::optional<guint> chosen_;  ///< Only rtspsrc's own thread uses it.
  std::atomic<bool> refused_transport_ = false;
  std::atomic<std::int64_t> packets_ = 0;  ///< Until the codec has proved right.
  std::atomic<std::int64_t> fitting_packets_ = 0;
  std::int64_t foreign_packets_ = 0;  ///< Of the other codec.
};

}  // namespace

std::unique_ptr<Feed> add_rtsp_feed(const FeedSite& site) {
  mend_transports();
  return std::make_unique<RtspFeed>(site);
}

}  // namespace edgepipe
