#pragma once

#include <string>

#include "service/service_api.hpp"

namespace edgepipe {

/// What the page needs of a pipeline: its graph, each key with its declaration, its running value
/// and the file's, and its latest events.
std::string outline_json(const PipelineState& state, const HttpSpec& rules);

/// For a stage that gives or watches objects, the one that gives them; empty for any other name.
std::string objects_shown_at(const Graph& graph, const std::string& stage);

}  // namespace edgepipe
