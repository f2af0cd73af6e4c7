#include "sources/stream_spec.hpp"

#include <regex>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "keys/access.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace {

constexpr double kLongestLatency = 10;
constexpr std::size_t kLongestStreamId = 512;
constexpr std::size_t kShortestPassphrase = 10;
constexpr std::size_t kLongestPassphrase = 79;

NetworkUri split_stream_uri(const Uri& uri, SourceKind kind) {
  const auto split = [&](int usual_port, const char* example) {
    return uri.network(usual_port, uri.scheme() + example);
  };
  switch (kind) {
    case SourceKind::rtsp: return split(554, "192.168.1.10:554/stream");
    case SourceKind::rtsps: return split(322, "192.168.1.10:322/stream");
    case SourceKind::http: return split(80, "192.168.1.10/video.mjpg");
    case SourceKind::https:
    case SourceKind::rtmps: return split(443, "192.168.1.10/live/door");
    case SourceKind::rtmp: return split(1935, "192.168.1.10/live/door");
    case SourceKind::srt: return split(0, "192.168.1.10:8890, with its port");
    default: return split(0, "0.0.0.0:5000, with its port");
  }
}

/// As openssl or a browser shows it.
void read_fingerprint(const Node& entry, Arguments& options) {
  const std::optional given = options.find<std::string>("fingerprint");
  if (!given) return;
  const Origin& origin = origin_of(entry, "fingerprint");
  if (options.find<std::string>("ca_file"))
    throw UsageError(origin,
                     "'fingerprint' alone decides which certificate is good; remove 'ca_file'");
  static const std::regex kDecoration(R"(^sha-?256( fingerprint)?|[:=\s])");
  const std::string digits = std::regex_replace(lower_case(*given), kDecoration, "");
  if (digits.size() != 64 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw UsageError(origin,
                     "'fingerprint' must be the 64 hexadecimal digits of a certificate's SHA-256; "
                     "leave it out, and the refusal of the camera's certificate shows them");
  }
  options.set("fingerprint", digits);
}

/// FFmpeg counts in microseconds, and other programs in milliseconds. The likely values differ.
double srt_latency(const Uri& uri, const std::string& text) {
  const double count = to_number(text);
  const double seconds = count / (count > kLongestLatency * 1e3 ? 1e6 : 1e3);
  if (seconds >= 0 && seconds <= kLongestLatency) return seconds;
  uri.refuse("give the latency as a key of the source, as in 'latency: 200ms'");
}

void read_srt_query(const Node& entry, const Uri& uri, const std::string& path,
                    Arguments& options) {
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
    if (find_named(entry.items, key) != nullptr)
      uri.refuse(fmt::format("'{}' is given twice; remove the URI's", key));
    if (key == "mode" && value != "caller" && value != "listener")
      uri.refuse("the mode of srt:// must be caller or listener");
    options.set(key, key == "latency" ? Value(srt_latency(uri, value)) : Value(value));
  }
}

void check_srt(const Node& entry, SourceSpec& spec) {
  Arguments& options = spec.options;
  if (spec.address.is_any() && !options.find<std::string>("mode"))
    options.set("mode", std::string("listener"));
  const std::optional id = options.find<std::string>("stream_id");
  const std::optional passphrase = options.find<std::string>("passphrase");
  keep_secret(id.value_or(""));
  keep_secret(passphrase.value_or(""));
  if (passphrase &&
      (passphrase->size() < kShortestPassphrase || passphrase->size() > kLongestPassphrase)) {
    throw UsageError(origin_of(entry, "passphrase"),
                     fmt::format("an SRT passphrase has {} to {} bytes", kShortestPassphrase,
                                 kLongestPassphrase));
  }
  if (spec.listens() && (id || !spec.credentials.empty())) {
    throw UsageError(spec.origin,
                     "an SRT listener checks no 'stream_id' or 'user'; remove them, and keep "
                     "strangers out with a 'passphrase'");
  }
  if (!id && !spec.credentials.empty()) {
    throw UsageError(origin_of(entry, "user"),
                     "SRT sends 'user' and 'password' as part of a 'stream_id'; add one, or use "
                     "'passphrase' for an encrypted stream");
  }
}

}  // namespace

std::vector<Parameter> stream_parameters(SourceKind kind) {
  const Parameter latency{"latency", Quantity::seconds(0, kLongestLatency), 0.2,
                          "The wait for a late packet."};
  std::vector<Parameter> client = joined(
      credential_parameters(),
      {{"connect_timeout", Quantity::seconds(0.01, 600), 5.0, "For each answer of the server."}});
  std::vector<Parameter> checked = joined(
      client,
      {{"ca_file", Path{}, {}, "Trusted instead of the system's authorities."},
       {"fingerprint", Text{256}, {}, "The SHA-256 of the only certificate that is trusted."}});
  switch (kind) {
    case SourceKind::rtsp:
      return joined(client, {{"transport", Choice{{"auto", "tcp", "udp"}}, "auto",
                              "TCP, if the camera has it, or else UDP."},
                             latency});
    case SourceKind::rtsps: return joined(checked, {latency});
    case SourceKind::https: return checked;
    case SourceKind::srt:
      return joined(
          client, {{"mode", Choice{{"caller", "listener"}}, {}, "Whether it calls, or is called."},
                   {"stream_id", Text{kLongestStreamId}, {}, "Tells the server what to send."},
                   {"passphrase", Text{256}, {}, "Of an encrypted stream."},
                   latency});
    case SourceKind::udp:
      return {{"interface", Text{15}, {}, "Where to join a multicast group, such as eth0."},
              latency};
    default: return client;
  }
}

void read_stream(const Node& entry, const Uri& uri, const std::filesystem::path& folder,
                 SourceSpec& spec) {
  NetworkUri url = split_stream_uri(uri, spec.kind);
  const bool over_tls = uri.scheme().ends_with("s://");
  spec.address = over_tls ? url.certified : url.address;
  spec.credentials = read_credentials(entry, spec.options, url.credentials);
  read_fingerprint(entry, spec.options);
  start_paths_at(folder, entry, source_parameters(spec.kind), spec.options);
  if (spec.kind == SourceKind::udp && (url.path.size() > 1 || !url.credentials.empty()))
    uri.refuse("udp:// takes only an address and a port, as in udp://0.0.0.0:5000");
  if (uri.scheme().starts_with("rtmp") && std::min(url.path.find('?'), url.path.size()) < 2)
    uri.refuse(fmt::format("name a stream, as in {}192.168.1.10/live/door", uri.scheme()));
  if (spec.kind == SourceKind::srt) {
    read_srt_query(entry, uri, std::exchange(url.path, ""), spec.options);
    check_srt(entry, spec);
  }
  if (spec.listens() && !spec.address.is_numeric()) {
    uri.refuse(
        "listen on an IP address, not on a name: 127.0.0.1 for this machine alone, or 0.0.0.0 for "
        "every network");
  }
  spec.location = uri.scheme() + spec.address.text() + url.path;
}

}  // namespace edgepipe
