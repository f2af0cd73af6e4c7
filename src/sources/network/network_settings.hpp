#pragma once

#include "sources/source_type.hpp"

/// The URIs and keys that the sources on a network have in common.
namespace edgepipe {

inline constexpr double kLongestLatency = 10;

struct TlsSettings {
  bool is_required = false;  ///< By the scheme. http:// may yet be redirected to https://.
  std::optional<std::string> ca_file;
  std::optional<std::string> fingerprint;  ///< Bare digits in lower case.
};

/// A key that the protocol lacks is zero.
struct NetworkSettings : SourceSettings {
  Address address;
  Duration connect_timeout{};
  Duration latency{};
  TlsSettings tls;

  /// Fills in these, and the spec's location and credentials. Returns the URI's parts. `example`
  /// is what may follow the scheme.
  NetworkUri read(const SourceEntry& entry, SourceSpec& spec, int usual_port, const char* example);

  void check(const SourceSpec& spec) const override;
};

inline const Parameter kLatencyKey{"latency", Quantity::seconds(0, kLongestLatency), 0.2,
                                   "The wait for a late packet."};
std::vector<Parameter> tls_parameters();

/// A protocol's own keys, and those of every source on a network.
std::vector<Parameter> network_parameters(std::vector<Parameter> own);

/// The same for one that calls a server.
std::vector<Parameter> client_parameters(const std::vector<Parameter>& own = {});

/// For a source that waits for a sender.
void make_listener(const Uri& uri, const Address& address, SourceSpec& spec);

}  // namespace edgepipe
