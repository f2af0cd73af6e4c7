#pragma once

#include <string>

#include "graph/service_file.hpp"

/// What may be changed in a running pipeline without its file, and how.
namespace edgepipe {

/// A change that only the file may make.
class Forbidden : public UsageError {
 public:
  using UsageError::UsageError;
};

/// Why this key of a stage of the file's graph is the file's alone to set; empty if it is not.
std::string lock_on(const Graph& on_disk, const StageSpec& stage, const Parameter& parameter);

/// Why this source's or stage's picture may not be changed at all; empty if it may.
std::string lock_before_masks(const Graph& on_disk, const std::string& name);

/// The running graph with `changes` made: JSON such as {"levels": {"gamma": 2}}, where null takes a
/// key away. A source has only `privacy`. Throws `Forbidden` or `UsageError`.
Graph with_changes(const PipelineSpec& pipeline, const std::string& changes);

/// Adds polygons to a source's `privacy` or a mask's, whatever is locked.
void add_to_mask(const PipelineSpec& pipeline, const std::string& name, const Polygons& polygons,
                 Graph& graph);

/// "levels.gamma: 2" for each key that has another value in `after`.
std::vector<std::string> differences(const Graph& before, const Graph& after);

}  // namespace edgepipe
