#include "graph/masks.hpp"

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "base/digest.hpp"
#include "base/text.hpp"

namespace edgepipe {

std::string mask_key(const Graph& graph, const std::string& name) {
  if (find_named(graph.sources, name) != nullptr) return "privacy";
  const StageSpec* stage = find_named(graph.stages, name);
  return stage != nullptr && stage->stage.mask ? stage->stage.mask->polygons_key : "";
}

Polygons mask_polygons(const Graph& graph, const std::string& name) {
  if (const SourceSpec* source = find_named(graph.sources, name)) return source->privacy;
  const StageSpec* stage = find_named(graph.stages, name);
  return stage != nullptr && stage->stage.mask ? stage->stage.mask->polygons : Polygons{};
}

std::uint64_t masks_over(const Graph& graph, const std::string& name) {
  Digest digest;
  for (const std::string& above : graph.upstream_of(name)) {
    const Polygons polygons = mask_polygons(graph, above);
    if (polygons.empty()) continue;
    const StageSpec* stage = find_named(graph.stages, above);
    const int block = stage != nullptr && stage->stage.mask ? stage->stage.mask->block : 0;
    digest.add(above).add(nlohmann::json{block, polygons}.dump());
  }
  return digest.value();
}

std::string mask_missing_from(const PipelineSpec& pipeline, const std::string& name) {
  const Graph& graph = *pipeline.graph;
  for (const StageSpec& mask : graph.stages) {
    if (mask_polygons(graph, mask.name).empty()) continue;
    if (mask.name != name && graph.upstream_of(mask.name).contains(name)) return mask.name;
    // Only the file can put another mask in the place of its own.
    const Graph& judge =
        mask_polygons(*pipeline.on_disk, mask.name).empty() ? graph : *pipeline.on_disk;
    std::set<std::string> seen{name};
    for (const StageSpec& stage : std::views::reverse(graph.stages)) {
      if (seen.contains(stage.name) && mask_polygons(judge, stage.name).empty())
        seen.insert(stage.inputs.begin(), stage.inputs.end());
    }
    const auto is_seen = [&](const std::string& source) { return seen.contains(source); };
    if (std::ranges::any_of(graph.sources_of(mask.name), is_seen)) return mask.name;
  }
  return "";
}

}  // namespace edgepipe
