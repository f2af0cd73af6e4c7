#pragma once

#include "graph/graph.hpp"

namespace edgepipe {

/// Works out whose events each output takes, and checks each `when`. The stages have their lanes.
void link_events(Graph& graph);

}  // namespace edgepipe
