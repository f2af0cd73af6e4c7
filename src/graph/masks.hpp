#pragma once

#include <string>

#include "graph/service_file.hpp"

/// What a graph's sources and stages hide, and from which pictures.
namespace edgepipe {

/// The key that has the polygons which this source or stage hides; empty if it has none.
std::string mask_key(const Graph& graph, const std::string& name);

/// The value of that key.
Polygons mask_polygons(const Graph& graph, const std::string& name);

bool hides_objects(const StageSpec& stage);

/// Whether this source or stage hides polygons or objects.
bool hides_something(const Graph& graph, const std::string& name);

/// A digest of all that hides a part of this source's or stage's picture. A picture that
/// was made under other masks may show what these hide.
std::uint64_t masks_over(const Graph& graph, const std::string& name);

/// A mask whose polygons or objects this source's or stage's picture would show: one that comes
/// after it, or one that a way from its camera passes by without another. Empty if there is no such
/// mask.
std::string mask_missing_from(const PipelineSpec& pipeline, const std::string& name);

}  // namespace edgepipe
