#pragma once

#include <map>
#include <memory>
#include <string>

#include "graph/plan.hpp"

namespace edgepipe {

/// By lane.
using Plans = std::map<std::string, std::shared_ptr<const Plan>>;

/// Adds a plan for each lane that has none, without opening a source. Each is taken to have the
/// size that it asks for. If it asks for none, this throws only what no likely size escapes.
Plans dry_plans(const Graph& graph, MemoryMode mode, Plans plans = {});

}  // namespace edgepipe
