#include <fmt/core.h>
#include <gst/base/gstbasesrc.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "sources/network/certificate_check.hpp"
#include "sources/network/network_bin.hpp"

namespace edgepipe {
namespace {

constexpr const char* kPlayRefused =
    "the server refused to play it; check the stream's name, 'user' and 'password', and that it is "
    "being published as H.264";

/// RTMP has no login of its own. Some servers ask for Adobe's, and the others read the query.
std::string with_login(std::string query, const Credentials& credentials) {
  if (credentials.empty()) return query;
  const auto escaped = [](const std::string& text) {
    return gst::take(g_uri_escape_string(text.c_str(), nullptr, FALSE));
  };
  keep_secret(escaped(credentials.password));
  return fmt::format("{}{}user={}&pass={}", query, query.empty() ? '?' : '&',
                     escaped(credentials.user), escaped(credentials.password));
}

class RtmpBin final : public NetworkBin {
 public:
  RtmpBin(const BinContext& context, const NetworkSettings& settings)
      : NetworkBin(context, {"rtmp2src", gst::kBad}) {
    const SourceSpec& spec = context.spec;
    if (settings.tls.is_required) require_tls();
    // Its `location` takes neither a path of one part nor a '/' in the query.
    const std::string path =
        spec.location.substr(spec.location.find('/', spec.location.find("://") + 3) + 1);
    const std::size_t end = std::min(path.find('?'), path.size());
    const std::size_t slash = path.rfind('/', end);
    const std::string query = with_login(path.substr(end), spec.credentials);
    const bool has_two_parts = slash != std::string::npos;
    gst::set(receiver(), "scheme", settings.tls.is_required ? "rtmps" : "rtmp");
    gst::set(receiver(), "tls-validation-flags", "validate-all");
    gst::set(receiver(), "host", settings.address.host);
    gst::set(receiver(), "port", settings.address.port);
    gst::set(receiver(), "application",
             has_two_parts ? path.substr(0, slash) : path.substr(0, end) + query);
    gst::set(receiver(), "stream",
             has_two_parts ? path.substr(slash + 1, end - slash - 1) + query : "");
    if (!spec.credentials.empty()) {
      gst::set(receiver(), "username", spec.credentials.user);
      gst::set(receiver(), "password", spec.credentials.password);
    }
    gst::set(receiver(), "timeout",
             static_cast<int>(
                 std::chrono::ceil<std::chrono::seconds>(settings.connect_timeout).count()));
    // Or the decoder would hold frames back.
    gst_base_src_set_live(GST_BASE_SRC(receiver()), TRUE);
    // A decodebin would wait 6 s for the sound of a stream that has none.
    GstElement* demuxer = context.pipeline.add({"flvdemux", gst::kGood});
    gst::Pipeline::link({receiver(), demuxer});
    gst::connect<void, GstPad*>(demuxer, "pad-added", [this](GstPad* pad) {
      g_strcmp0(GST_PAD_NAME(pad), "video") == 0 ? link_to_queue(pad) : link_sound(pad);
    });
    // Some servers refuse by hanging up, which rtmp2src takes for the end.
    gst::add_probe(receiver(), "src",
                   GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                   [this](GstPadProbeInfo* info) {
                     if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) return GST_PAD_PROBE_REMOVE;
                     if (gst_pad_probe_info_get_event(info)->type == GST_EVENT_EOS)
                       fail(kPlayRefused);
                     return GST_PAD_PROBE_OK;
                   });
  }

 private:
  std::string explain_connection(const gst::ErrorReport& report) const override {
    const std::string said = lower_case(report.error->message + (' ' + last_detail(report)));
    const auto says = [&](const char* words) { return said.find(words) != std::string::npos; };
    if (report.error->code == GST_RESOURCE_ERROR_NOT_AUTHORIZED) return kCredentialsRefused;
    if (says("tls certificate")) {
      return "this system does not trust its certificate for this name; add its authority with "
             "update-ca-certificates";
    }
    if (says("not found")) return kNoSuchStream;
    if (says("play") || says("connection closed") || says("connection error")) return kPlayRefused;
    return kCannotConnect;
  }
};

std::unique_ptr<SourceSettings> configure_rtmp(const SourceEntry& entry, SourceSpec& spec) {
  constexpr const char* kExample = "192.168.1.10/live/door";
  const std::string& scheme = entry.uri.scheme();
  auto settings = std::make_unique<SettingsFor<RtmpBin, NetworkSettings>>();
  const NetworkUri url = settings->read(entry, spec, scheme == "rtmp://" ? 1935 : 443, kExample);
  if (std::min(url.path.find('?'), url.path.size()) < 2)
    entry.uri.refuse("name a stream, as in " + scheme + kExample);
  return settings;
}

const SourceRegistration kRtmpSource({
    .rank = 70,
    .schemes = {"rtmp://", "rtmps://"},
    .parameters = client_parameters(),
    .configure = configure_rtmp,
    .is_camera = true,
});

}  // namespace
}  // namespace edgepipe
