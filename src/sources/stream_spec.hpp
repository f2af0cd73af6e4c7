#pragma once

#include <filesystem>
#include <vector>

#include "keys/uri.hpp"
#include "sources/source_spec.hpp"

/// The URIs and keys of the sources that are on a network.
namespace edgepipe {

/// Those that not every camera has.
std::vector<Parameter> stream_parameters(SourceKind kind);

/// Fills in the address, the location and the credentials. What an SRT query says becomes options,
/// and a `fingerprint` becomes bare digits in lower case.
void read_stream(const Node& entry, const Uri& uri, const std::filesystem::path& folder,
                 SourceSpec& spec);

}  // namespace edgepipe
