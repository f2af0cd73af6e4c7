#pragma once

#include "graph/graph.hpp"

namespace edgepipe {

/// Throws if the lanes of a graph could not keep in step, or boxes or polygons would not fit the
/// pictures that they are meant for.
void check_lanes(const Graph& graph);

}  // namespace edgepipe
