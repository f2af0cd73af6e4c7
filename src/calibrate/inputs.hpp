#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace edgepipe::calibrate {

/// A picture, a video or a camera, as a graph that gives its frames upright and in gray.
struct Input {
  std::shared_ptr<const Graph> graph;

  const SourceSpec& source() const { return graph->sources.front(); }
  bool is_picture() const;
};

/// A folder or a numbered sequence stands for its pictures. Each source is named "input", for the
/// NAME.KEY=VALUE of `settings`. Throws `UsageError` for a file that cannot be opened.
std::vector<Input> find_inputs(const std::vector<std::string>& uris,
                               const std::vector<std::string>& settings);

}  // namespace edgepipe::calibrate
