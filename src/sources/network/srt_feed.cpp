#include <atomic>

#include <fmt/core.h>

#include "base/text.hpp"
#include "sources/network/network_feed.hpp"

namespace edgepipe {
namespace {

/// SRT has no login but what a server reads in the stream's ID. These are MediaMTX's two forms.
std::string with_login_in_id(const std::string& id, const Credentials& credentials) {
  if (credentials.empty()) return id;
  if (id.starts_with("#!::"))
    return fmt::format("{},u={},s={}", id, credentials.user, credentials.password);
  return fmt::format("{}:{}:{}", id, credentials.user, credentials.password);
}

class SrtFeed final : public NetworkFeed {
 public:
  explicit SrtFeed(const FeedSite& site) : NetworkFeed(site, {"srtsrc", gst::kBad}) {
    const std::chrono::milliseconds unit(1);
    // This resets the other properties.
    gst::set(receiver(), "uri",
             fmt::format("{}?mode={}&conntimeo={}", spec().location,
                         spec().listens() ? "listener" : "caller",
                         count_in(spec(), "connect_timeout", unit)));
    gst::set(receiver(), "latency", count_in(spec(), "latency", unit));
    if (const std::optional id = spec().options.find<std::string>("stream_id"))
      gst::set(receiver(), "streamid", with_login_in_id(*id, spec().credentials));
    if (const std::optional passphrase = spec().options.find<std::string>("passphrase"))
      gst::set(receiver(), "passphrase", *passphrase);
    gst::add_probe(receiver(), "src", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPadProbeInfo* info) {
      has_received_ = true;
      if (gst_buffer_memcmp(gst_pad_probe_info_get_buffer(info), 0, &kTransportStreamSync, 1) != 0)
        fail("what arrives is not MPEG-TS; have the sender use that");
      return GST_PAD_PROBE_REMOVE;
    });
    gst::Pipeline::link(
        {receiver(), site.pipeline.add_filter(transport_stream_caps().get()), queue()});
  }

  /// srtsrc only warns, and then calls again without a pause.
  void observe(GstMessage* message) override {
    NetworkFeed::observe(message);
    if (message->type != GST_MESSAGE_WARNING || !is_receiver(message->src)) return;
    GError* warning = nullptr;
    gchar* details = nullptr;
    gst_message_parse_warning(message, &warning, &details);
    fail(explain_connection({gst::Ptr<GError>(warning), gst::take(details)}));
  }

  std::string explain_silence(const std::string& symptom) const override {
    if (has_received_ || !spec().listens()) return symptom;
    return nothing_was_sent(spec()) + ". A caller needs the same 'passphrase'";
  }

 private:
  std::string explain_connection(const gst::ErrorReport& report) const override {
    const std::string said = lower_case(report.error->message + (' ' + report.details));
    const auto says = [&](const char* words) { return said.find(words) != std::string::npos; };
    if (report.error->code == GST_RESOURCE_ERROR_NOT_AUTHORIZED)
      return "the two ends do not have the same passphrase; check 'passphrase'";
    if (has_received_) return "the connection was lost";
    if (spec().listens())
      return "cannot listen there; check that the port is free, and that the address is this "
             "machine's";
    if (says("reject") || says("application"))
      return "the server refused the call; check 'stream_id', 'passphrase', 'user' and 'password', "
             "and that the stream is being published";
    return kCannotConnect;
  }

  std::atomic<bool> has_received_ = false;
};

}  // namespace

std::unique_ptr<Feed> add_srt_feed(const FeedSite& site) { return std::make_unique<SrtFeed>(site); }

}  // namespace edgepipe
