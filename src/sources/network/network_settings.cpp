#include "sources/network/network_settings.hpp"

#include <regex>

#include "base/text.hpp"
#include "keys/access.hpp"
#include "keys/arguments.hpp"
#include "sources/network/certificate_check.hpp"

namespace edgepipe {
namespace {

/// As openssl or a browser shows it.
std::optional<std::string> read_fingerprint(const SourceEntry& entry, bool has_ca_file) {
  const std::optional given = entry.arguments.find<std::string>("fingerprint");
  if (!given) return std::nullopt;
  const Origin& origin = origin_of(entry.node, "fingerprint");
  if (has_ca_file)
    throw UsageError(origin,
                     "'fingerprint' alone decides which certificate is good; remove 'ca_file'");
  static const std::regex kDecoration(R"(^sha-?256( fingerprint)?|[:=\s])");
  std::string digits = std::regex_replace(lower_case(*given), kDecoration, "");
  if (digits.size() != 64 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw UsageError(origin,
                     "'fingerprint' must be the 64 hexadecimal digits of a certificate's SHA-256; "
                     "leave it out, and the refusal of the camera's certificate shows them");
  }
  entry.arguments.set("fingerprint", digits);
  return digits;
}

}  // namespace

NetworkUri NetworkSettings::read(const SourceEntry& entry, SourceSpec& spec, int usual_port,
                                 const char* example) {
  const std::string& scheme = entry.uri.scheme();
  NetworkUri url = entry.uri.network(usual_port, scheme + example);
  spec.credentials = read_credentials(entry.node, entry.arguments, url.credentials);
  tls.is_required = scheme.ends_with("s://");
  tls.ca_file = entry.arguments.find<std::string>("ca_file");
  tls.fingerprint = read_fingerprint(entry, tls.ca_file.has_value());
  address = tls.is_required ? url.certified : url.address;
  connect_timeout = entry.arguments.find_duration("connect_timeout").value_or(Duration{});
  latency = entry.arguments.find_duration("latency").value_or(Duration{});
  spec.identity = spec.location = scheme + address.text() + url.path;
  spec.is_network = true;
  spec.shown_uri = without_likely_secrets(spec.location);
  return url;
}

void NetworkSettings::check(const SourceSpec& /*spec*/) const {
  if (tls.ca_file) const CertificateCheck readable(tls);
}

std::vector<Parameter> tls_parameters() {
  return {{"ca_file", Path{}, {}, "Trusted instead of the system's authorities."},
          {"fingerprint", Text{256}, {}, "The SHA-256 of the only certificate that is trusted."}};
}

std::vector<Parameter> network_parameters(std::vector<Parameter> own) {
  return joined(joined(std::move(own), timeout_parameters()), {kDecoderKey});
}

std::vector<Parameter> client_parameters(const std::vector<Parameter>& own) {
  const Parameter timeout{"connect_timeout", Quantity::seconds(0.01, 600), 5.0,
                          "For each answer of the server."};
  return network_parameters(joined(joined(credential_parameters(), {timeout}), own));
}

void make_listener(const Uri& uri, const Address& address, SourceSpec& spec) {
  spec.listens = true;
  if (address.is_numeric()) return;
  uri.refuse(
      "listen on an IP address, not on a name: 127.0.0.1 for this machine alone, or 0.0.0.0 for "
      "every network");
}

}  // namespace edgepipe
