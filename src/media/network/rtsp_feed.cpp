#include <fmt/core.h>

#include "base/time.hpp"
#include "media/network/feeds.hpp"

namespace edgepipe {
namespace {

/// Several seconds of most streams. Only a decoder that cannot keep up ever fills it.
constexpr int kDecoderBacklog = 4096;

void set_credentials(GstElement* client, const Credentials& credentials) {
  if (credentials.empty()) return;
  gst::set(client, "user-id", credentials.user);
  gst::set(client, "user-pw", credentials.password);
}

/// Sound and metadata are not even asked for. The first video track is.
void take_only_video(GstElement* client, GstElement* next, const std::function<void()>& on_sound) {
  gst::connect<gboolean, guint, GstCaps*>(
      client, "select-stream",
      [on_sound, chosen = std::optional<guint>()](guint track, GstCaps* caps) mutable {
        const gchar* media = gst_structure_get_string(gst_caps_get_structure(caps, 0), "media");
        if (g_strcmp0(media, "audio") == 0) on_sound();
        if (!chosen && g_strcmp0(media, "video") == 0) chosen = track;
        return chosen == track ? TRUE : FALSE;
      });
  gst::connect<void, GstPad*>(client, "pad-added", [next](GstPad* pad) {
    gst_pad_link(pad, gst::Ptr<GstPad>(gst_element_get_static_pad(next, "sink")).get());
  });
}

std::string explain(const gst::ErrorReport& report) {
  if (report.error->domain != GST_RESOURCE_ERROR) return report.error->message;
  switch (report.error->code) {
    case GST_RESOURCE_ERROR_OPEN_READ:
      // GStreamer 1.20 says this of any 404 too. The error for the answer's status follows.
      return report.details.ends_with("No supported authentication protocol was found")
                 ? ""
                 : report.error->message;
    case GST_RESOURCE_ERROR_NOT_AUTHORIZED:
      return "the camera refused the credentials; check 'user' and 'password'";
    case GST_RESOURCE_ERROR_NOT_FOUND: return "the camera has no stream at this path";
    case GST_RESOURCE_ERROR_OPEN_READ_WRITE:
      return "cannot connect; check the address and the port, and that the camera is on";
    case GST_RESOURCE_ERROR_READ:
    case GST_RESOURCE_ERROR_WRITE:
      // The message is only "Unhandled error". The details end with the status, or the cause.
      return fmt::format("the camera does not answer as it should: {}",
                         report.details.substr(report.details.rfind('\n') + 1));
    default: return report.error->message;
  }
}

}  // namespace

std::unique_ptr<Feed> add_rtsp_feed(const FeedSite& site) {
  const Arguments& options = site.spec.options;
  const auto count_in = [&](const char* key, Duration unit) {
    return std::to_string(from_seconds(options.get<double>(key)) / unit);
  };
  GstElement* client = site.pipeline.add({"rtspsrc", gst::kGood});
  gst::set(client, "location", site.spec.location);
  set_credentials(client, site.spec.credentials);
  gst::set(client, "protocols", options.find<std::string>("transport") == "udp" ? "udp" : "tcp");
  gst::set(client, "latency", count_in("latency", std::chrono::milliseconds(1)));
  gst::set(client, "tcp-timeout", count_in("connect_timeout", std::chrono::microseconds(1)));

  GstElement* queue = site.pipeline.add({"queue", gst::kCore});
  gst::set(queue, "leaky", "downstream");
  gst::set(queue, "max-size-buffers", kDecoderBacklog);
  gst::set(queue, "max-size-bytes", 0);
  gst::set(queue, "max-size-time", 0);
  take_only_video(client, queue, [&spec = site.spec, &context = site.context] {
    if (spec.options.get<bool>("audio")) context.warn(spec.label(), kSoundIsLost);
  });
  return add_decoder_feed(site, queue, explain);
}

}  // namespace edgepipe
