#include <atomic>
#include <mutex>

#include <fmt/core.h>
#include <gst/rtsp/gstrtspextension.h>

#include "base/text.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/rtsp_addresses.hpp"
#include "sources/network/certificate_check.hpp"
#include "sources/network/network_bin.hpp"
#include "sources/network/rtp_markers.hpp"
#include "sources/network/rtp_packet.hpp"
#include "sources/network/rtp_shortcut.hpp"

namespace edgepipe {
namespace {

std::string transport_in(const GstRTSPMessage* message) {
  gchar* value = nullptr;
  gst_rtsp_message_get_header(message, GST_RTSP_HDR_TRANSPORT, &value, 0);
  return value != nullptr ? value : "";
}

/// Asked for TCP, some cameras answer without "/TCP", and rtspsrc then waits for UDP on no port.
/// One that names channels does use TCP. Without the header, rtspsrc refuses any other at once.
GstRTSPResult repair_transport(GstRTSPExtension* /*self*/, GstRTSPMessage* request,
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

void repair_transports() {
  static std::once_flag first;
  std::call_once(first, gst::add_rtsp_extension, "EdgepipeRtspTransport",
                 [](gpointer interface, gpointer /*data*/) {
                   static_cast<GstRTSPExtensionInterface*>(interface)->after_send =
                       repair_transport;
                 });
}

std::optional<VideoCodec> announced_codec(const GstCaps* caps) {
  const gchar* name = gst_structure_get_string(gst_caps_get_structure(caps, 0), "encoding-name");
  if (g_strcmp0(name, "H264") == 0) return VideoCodec::h264;
  return g_strcmp0(name, "H265") == 0 ? std::optional(VideoCodec::h265) : std::nullopt;
}

bool is_track_of(const char* kind, const GstCaps* caps) {
  return g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "media"), kind) == 0;
}

struct RtspSettings final : NetworkSettings {
  bool allows_tcp = true;
  bool allows_udp = false;

  std::unique_ptr<SourceBin> add_bin(const BinContext& context) const override;
};

class RtspBin final : public NetworkBin {
 public:
  RtspBin(const BinContext& context, const RtspSettings& settings)
      : NetworkBin(context, {"rtspsrc", gst::kGood}, /*needs_thread=*/context.spec.is_decoded),
        is_over_udp_(!settings.allows_tcp || context.uses_fallback),
        may_try_udp_(settings.allows_udp && !is_over_udp_) {
    gst::set(receiver(), "location", spec().location);
    if (!spec().credentials.empty()) {
      gst::set(receiver(), "user-id", spec().credentials.user);
      gst::set(receiver(), "user-pw", spec().credentials.password);
    }
    gst::set(receiver(), "protocols", is_over_udp_ ? "udp" : "tcp");
    gst::set(receiver(), "latency", in_milliseconds(settings.latency));
    // Other modes bend the stamps towards the times of arrival, which scrambles reordered frames.
    gst::set(receiver(), "buffer-mode", "none");
    gst::set(receiver(), "tcp-timeout",
             std::to_string(settings.connect_timeout / std::chrono::microseconds(1)));
    if (settings.tls.is_required) certificates_.emplace(settings.tls).apply_to_rtspsrc(receiver());

    gst::connect<gboolean, guint, GstCaps*>(
        receiver(), "select-stream",
        [this](guint track, GstCaps* caps) { return wants(track, caps) ? TRUE : FALSE; });
    // With TLS, the manager may have to decrypt.
    if (!spec().is_decoded && !spec().has_camera_sound() && !is_over_udp_ && !certificates_) {
      gst::connect<void, GstElement*>(receiver(), "new-manager", [this](GstElement* manager) {
        if (const auto codec = chosen_caps_ ? announced_codec(chosen_caps_.get()) : std::nullopt)
          take_rtp_directly(manager, std::move(chosen_caps_), *codec, queue());
      });
    }
    gst::connect<void, GstPad*>(receiver(), "pad-added", [this](GstPad* pad) {
      is_track_of("audio", gst::caps_of(pad).get()) ? link_sound(pad) : link_to_queue(pad);
    });
  }

  std::string fallback_after(const std::string& /*cause*/) const override {
    return refused_transport_ && may_try_udp_ ? "it does not send over TCP, so UDP is used" : "";
  }

  void observe(GstMessage* message) override {
    NetworkBin::observe(message);
    if (message->type != GST_MESSAGE_ERROR || !is_from_receiver(message)) return;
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
    if (certificates_)
      return fail("the camera does not send its video over the encrypted connection; use rtsp://");
    if (context().uses_fallback)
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
  static constexpr int kPacketsToDecide = 16;

  /// The first track of video is asked for, and if it is wanted, the first of sound.
  bool wants(guint track, const GstCaps* caps) {
    if (is_track_of("audio", caps)) {
      if (!chosen_sound_ && spec().has_camera_sound()) chosen_sound_ = track;
      if (chosen_sound_ != track) note_sound();
      return chosen_sound_ == track;
    }
    if (chosen_ || !is_track_of("video", caps)) return chosen_ == track;
    chosen_ = track;
    chosen_caps_.reset(gst_caps_copy(caps));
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
      const bool is_proved =
          fitting_packets_ >= kPacketsToDecide && fitting_packets_ > packets_ / 2;
      return is_proved ? GST_PAD_PROBE_REMOVE : GST_PAD_PROBE_OK;
    }
    if (sent && foreign_packets_ >= kPacketsToDecide && foreign_packets_ > packets_ * 3 / 4) {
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
  bool may_try_udp_;
  std::optional<CertificateCheck> certificates_;
  std::optional<guint> chosen_;  ///< Only rtspsrc's own thread uses these three.
  std::optional<guint> chosen_sound_;
  gst::Ptr<GstCaps> chosen_caps_;
  std::atomic<bool> refused_transport_ = false;
  std::atomic<std::int64_t> packets_ = 0;  ///< Until the codec has proved right.
  std::atomic<std::int64_t> fitting_packets_ = 0;
  std::int64_t foreign_packets_ = 0;  ///< Of the other codec.
};

std::unique_ptr<SourceBin> RtspSettings::add_bin(const BinContext& context) const {
  repair_transports();
  return std::make_unique<RtspBin>(context, *this);
}

std::unique_ptr<SourceSettings> configure_rtsp(const SourceEntry& entry, SourceSpec& spec) {
  auto settings = std::make_unique<RtspSettings>();
  if (entry.uri.scheme() == "rtsps://") {
    settings->read(entry, spec, 322, "192.168.1.10:322/stream");
  } else {
    settings->read(entry, spec, 554, "192.168.1.10:554/stream");
    const auto& transport = entry.arguments.get<std::string>("transport");
    settings->allows_tcp = transport != "udp";
    settings->allows_udp = transport != "tcp";
  }
  spec.identity.clear();  // Its label has the whole path.
  return settings;
}

const SourceRegistration kRtspSource({
    .rank = 30,
    .schemes = {"rtsp://"},
    .parameters = client_parameters({{"transport", Choice{{"auto", "tcp", "udp"}}, "auto",
                                      "TCP, if the camera has it, or else UDP."},
                                     kLatencyKey}),
    .configure = configure_rtsp,
    .is_camera = true,
});

const SourceRegistration kRtspsSource({
    .rank = 40,
    .schemes = {"rtsps://"},
    .parameters = client_parameters(joined(tls_parameters(), {kLatencyKey})),
    .configure = configure_rtsp,
    .is_camera = true,
});

}  // namespace
}  // namespace edgepipe
