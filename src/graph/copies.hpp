#pragma once

#include "graph/dry_plan.hpp"
#include "graph/graph.hpp"

/// Outputs that take a source's own packets, or its sound.
namespace edgepipe {

/// Refuses those that cannot be, and tells each source what is wanted of it.
void link_copies(Graph& graph);

/// Why the source can have no `privacy`; empty if it can.
std::string lock_by_copy(const Graph& graph, const std::string& source);

/// The outputs that encode a picture just as their source has decoded it.
std::vector<const OutputSpec*> needless_encodings(const Graph& graph, const Plans& plans);

}  // namespace edgepipe
