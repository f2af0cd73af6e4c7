#pragma once

#include "graph/endpoints.hpp"

/// Each throws `UsageError` for what is plainly wrong, and opens nothing: a file that is not there,
/// or a GStreamer description that does not parse.
namespace edgepipe {

void check_unopened(const SourceSpec& source);
void check_unopened(const OutputSpec& output);

}  // namespace edgepipe
