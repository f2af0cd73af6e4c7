#pragma once

#include "graph/graph.hpp"

namespace edgepipe {

/// Gives each stage its lane. A new one begins at a junction, at a stage that works at a lower
/// rate, and at one whose kernels take results, since those must be finished before it is queued.
void cut_into_lanes(Graph& graph);

/// For when what is hidden has changed.
void renew_links(Graph& graph);

}  // namespace edgepipe
