#include "outputs/mqtt/broker_spec.hpp"

#include "base/text.hpp"
#include "keys/access.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {

std::vector<Parameter> broker_parameters(bool over_tls) {
  std::vector<Parameter> common =
      joined(credential_parameters(),
             {{"client_id", Text{256}, {}, "A random one, if left out."},
              {"queue", Integer{1, 1'000'000}, 10'000, "How many events wait out an outage."}});
  if (!over_tls) return common;
  return joined(common, {{"ca_file", Path{}, {}, "Trusted instead of the system's authorities."},
                         {"cert_file", Path{}, {}, "This client's certificate."},
                         {"key_file", Path{}, {}, "Its key, without a passphrase."}});
}

void read_broker(const Uri& uri, const std::filesystem::path& folder, OutputSpec& spec) {
  const bool over_tls = spec.kind == OutputKind::mqtts;
  const NetworkUri url = uri.network(over_tls ? 8883 : 1883, uri.scheme() + "127.0.0.1/home/door");
  spec.address = over_tls ? url.certified : url.address;

  spec.location = url.path.size() > 1 ? url.path.substr(1) : "edgepipe";
  if (spec.location.find_first_of("+#?") != std::string::npos || spec.location.starts_with('$') ||
      spec.location.ends_with('/')) {
    uri.refuse(
        "a topic to publish to has no '+', '#' or '?', no '$' at its start and no '/' at its end");
  }
  spec.credentials = read_credentials(spec.entry, spec.options, url.credentials);

  const bool has_certificate = spec.options.find<std::string>("cert_file").has_value();
  if (has_certificate != spec.options.find<std::string>("key_file").has_value()) {
    throw UsageError(origin_of(spec.entry, has_certificate ? "cert_file" : "key_file"),
                     "'cert_file' and 'key_file' go together; give both");
  }
  start_paths_at(folder, spec.entry, output_parameters(spec.kind), spec.options);
}

bool shares_client_id(const OutputSpec& first, const OutputSpec& second) {
  const std::optional id = first.options.find<std::string>("client_id");
  return id && id == second.options.find<std::string>("client_id") &&
         first.address == second.address;
}

}  // namespace edgepipe
