#pragma once

#include "keys/uri.hpp"
#include "outputs/output_spec.hpp"

/// The keys and the URI of mqtt:// and mqtts://.
namespace edgepipe {

std::vector<Parameter> broker_parameters(bool over_tls);

/// For a spec that has its kind and options.
void read_broker(const Uri& uri, const std::filesystem::path& folder, OutputSpec& spec);

/// A broker would drop each of the two for the other, over and over.
bool shares_client_id(const OutputSpec& first, const OutputSpec& second);

}  // namespace edgepipe
