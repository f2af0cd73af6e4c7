#include "sources/network/srt_source.hpp"

#include <atomic>
#include <sstream>

#include <fmt/core.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "keys/arguments.hpp"
#include "sources/network/network_bin.hpp"
#include "sources/network/transport_stream.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kLongestStreamId = 512;
constexpr std::size_t kShortestPassphrase = 10;
constexpr std::size_t kLongestPassphrase = 79;

/// SRT has no login but what a server reads in the stream's ID. These are MediaMTX's two forms.
std::string with_login_in_id(const std::string& id, const Credentials& credentials) {
  if (credentials.empty()) return id;
  if (id.starts_with("#!::"))
    return fmt::format("{},u={},s={}", id, credentials.user, credentials.password);
  return fmt::format("{}:{}:{}", id, credentials.user, credentials.password);
}

class SrtBin final : public NetworkBin {
 public:
  SrtBin(const BinContext& context, const SrtSettings& settings)
      : NetworkBin(context, {"srtsrc", gst::kBad}), address_(settings.address) {
    // This resets the other properties.
    gst::set(receiver(), "uri",
             fmt::format("{}?mode={}&conntimeo={}", spec().location,
                         spec().listens ? "listener" : "caller",
                         in_milliseconds(settings.connect_timeout)));
    gst::set(receiver(), "latency", in_milliseconds(settings.latency));
    if (settings.stream_id)
      gst::set(receiver(), "streamid", with_login_in_id(*settings.stream_id, spec().credentials));
    if (settings.passphrase) gst::set(receiver(), "passphrase", *settings.passphrase);
    gst::add_probe(receiver(), "src", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPadProbeInfo* info) {
      has_received_ = true;
      if (gst_buffer_memcmp(gst_pad_probe_info_get_buffer(info), 0, &kTransportStreamSync, 1) != 0)
        fail("what arrives is not MPEG-TS; have the sender use that");
      return GST_PAD_PROBE_REMOVE;
    });
    gst::Pipeline::link(
        {receiver(), context.pipeline.add_filter(transport_stream_caps().get()), queue()});
  }

  /// srtsrc only warns, and then calls again without a pause.
  void observe(GstMessage* message) override {
    NetworkBin::observe(message);
    if (message->type != GST_MESSAGE_WARNING || !is_from_receiver(message)) return;
    GError* warning = nullptr;
    gchar* details = nullptr;
    gst_message_parse_warning(message, &warning, &details);
    fail(explain_connection({gst::Ptr<GError>(warning), gst::take(details)}));
  }

  std::string explain_silence(const std::string& symptom) const override {
    if (has_received_ || !spec().listens) return symptom;
    return nothing_was_sent(spec(), address_) + ". A caller needs the same 'passphrase'";
  }

 private:
  std::string explain_connection(const gst::ErrorReport& report) const override {
    const std::string said = lower_case(report.error->message + (' ' + report.details));
    const auto says = [&](const char* words) { return said.find(words) != std::string::npos; };
    if (report.error->code == GST_RESOURCE_ERROR_NOT_AUTHORIZED)
      return "the two ends do not have the same passphrase; check 'passphrase'";
    if (has_received_) return "the connection was lost";
    if (spec().listens)
      return "cannot listen there; check that the port is free, and that the address is this "
             "machine's";
    if (says("reject") || says("application"))
      return "the server refused the call; check 'stream_id', 'passphrase', 'user' and 'password', "
             "and that the stream is being published";
    return kCannotConnect;
  }

  Address address_;
  std::atomic<bool> has_received_ = false;
};

/// FFmpeg counts in microseconds, and other programs in milliseconds. The likely values differ.
double srt_latency(const Uri& uri, const std::string& text) {
  const double count = to_number(text);
  const double seconds = count / (count > kLongestLatency * 1e3 ? 1e6 : 1e3);
  if (seconds >= 0 && seconds <= kLongestLatency) return seconds;
  uri.refuse("give the latency as a key of the source, as in 'latency: 200ms'");
}

/// What it says becomes arguments.
void read_srt_query(const SourceEntry& entry, const std::string& path) {
  const Uri& uri = entry.uri;
  if (path.size() > 1 && path[1] != '?')
    uri.refuse("srt:// has no path; name the stream with 'stream_id' or ?streamid=");
  std::istringstream query(path.size() > 1 ? path.substr(2) : "");
  for (std::string item; std::getline(query, item, '&');) {
    const std::string name = item.substr(0, item.find('='));
    const std::string value = percent_decoded(item.substr(std::min(name.size() + 1, item.size())));
    const std::string key = name == "streamid" ? "stream_id" : name;
    // The sender settles these.
    if (contains({"pkt_size", "pbkeylen", "transtype"}, key)) continue;
    if (!contains({"stream_id", "passphrase", "mode", "latency"}, key))
      uri.refuse("the query of srt:// takes only streamid, passphrase, mode and latency");
    if (find_named(entry.node.items, key) != nullptr)
      uri.refuse(fmt::format("'{}' is given twice; remove the URI's", key));
    if (key == "mode" && value != "caller" && value != "listener")
      uri.refuse("the mode of srt:// must be caller or listener");
    entry.arguments.set(key, key == "latency" ? Value(srt_latency(uri, value)) : Value(value));
  }
}

std::unique_ptr<SourceSettings> configure_srt(const SourceEntry& entry, SourceSpec& spec) {
  Arguments& arguments = entry.arguments;
  auto settings = std::make_unique<SettingsFor<SrtBin, SrtSettings>>();
  read_srt_query(entry, settings->read(entry, spec, 0, "192.168.1.10:8890, with its port").path);
  if (settings->address.is_any() && !arguments.find<std::string>("mode"))
    arguments.set("mode", std::string("listener"));
  const bool listens = arguments.find<std::string>("mode") == "listener";
  const std::optional id = arguments.find<std::string>("stream_id");
  const std::optional passphrase = arguments.find<std::string>("passphrase");
  keep_secret(id.value_or(""));
  keep_secret(passphrase.value_or(""));
  if (passphrase &&
      (passphrase->size() < kShortestPassphrase || passphrase->size() > kLongestPassphrase)) {
    throw UsageError(origin_of(entry.node, "passphrase"),
                     fmt::format("an SRT passphrase has {} to {} bytes", kShortestPassphrase,
                                 kLongestPassphrase));
  }
  if (listens && (id || !spec.credentials.empty())) {
    entry.uri.refuse(
        "an SRT listener checks no 'stream_id' or 'user'; remove them, and keep "
        "strangers out with a 'passphrase'");
  }
  if (!id && !spec.credentials.empty()) {
    throw UsageError(origin_of(entry.node, "user"),
                     "SRT sends 'user' and 'password' as part of a 'stream_id'; add one, or use "
                     "'passphrase' for an encrypted stream");
  }
  if (listens) make_listener(entry.uri, settings->address, spec);
  spec.shown_uri = spec.location = "srt://" + settings->address.text();
  spec.identity = spec.location + id.value_or("");
  settings->latency = from_seconds(arguments.get<double>("latency"));
  settings->stream_id = id;
  settings->passphrase = passphrase;
  return settings;
}

const SourceRegistration kSrtSource({
    .rank = 80,
    .schemes = {"srt://"},
    .parameters = client_parameters(
        {{"mode", Choice{{"caller", "listener"}}, {}, "Whether it calls, or is called."},
         {"stream_id", Text{kLongestStreamId}, {}, "Tells the server what to send."},
         {"passphrase", Text{256}, {}, "Of an encrypted stream."},
         kLatencyKey}),
    .configure = configure_srt,
    .is_camera = true,
});

}  // namespace
}  // namespace edgepipe
