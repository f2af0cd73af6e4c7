#pragma once

#include "graph/graph.hpp"

namespace edgepipe {

/// Throws `UsageError` unless each `stream_of` names a source that is no such stream itself, and
/// the two either both have `privacy` or neither has.
void check_streams(const Graph& graph);

}  // namespace edgepipe
