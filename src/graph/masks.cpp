#include "graph/masks.hpp"

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "base/digest.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

std::string keys_in_words(const StageSpec& stage) {
  std::string words;
  for (const Parameter& parameter : stage.type->parameters)
    words += describe(stage.arguments.value(parameter.name).value_or(false)) + '\n';
  return words;
}

}  // namespace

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

bool hides_objects(const StageSpec& stage) {
  return stage.stage.mask && stage.stage.mask->hides_objects;
}

bool hides_something(const Graph& graph, const std::string& name) {
  const StageSpec* stage = find_named(graph.stages, name);
  return (stage != nullptr && hides_objects(*stage)) || !mask_polygons(graph, name).empty();
}

std::uint64_t masks_over(const Graph& graph, const std::string& name) {
  Digest digest;
  for (const std::string& above : graph.upstream_of(name)) {
    if (!hides_something(graph, above)) continue;
    const StageSpec* stage = find_named(graph.stages, above);
    const int block = stage != nullptr && stage->stage.mask ? stage->stage.mask->block : 0;
    digest.add(above).add(nlohmann::json{block, mask_polygons(graph, above)}.dump());
    if (stage != nullptr && hides_objects(*stage))
      digest.add(keys_in_words(*stage)).add(keys_in_words(graph.detector_of(*stage)));
  }
  return digest.value();
}

std::string mask_missing_from(const PipelineSpec& pipeline, const std::string& name) {
  const Graph& graph = *pipeline.graph;
  for (const StageSpec& mask : graph.stages) {
    if (!hides_something(graph, mask.name)) continue;
    if (mask.name != name && graph.upstream_of(mask.name).contains(name)) return mask.name;
    // Only the file can put another mask in the place of its own.
    const Graph& judge = hides_something(*pipeline.on_disk, mask.name) ? *pipeline.on_disk : graph;
    std::set<std::string> seen{name};
    for (const StageSpec& stage : std::views::reverse(graph.stages)) {
      if (seen.contains(stage.name) && !hides_something(judge, stage.name))
        seen.insert(stage.inputs.begin(), stage.inputs.end());
    }
    const auto is_seen = [&](const std::string& source) {
      return std::ranges::any_of(graph.sources, [&](const SourceSpec& stream) {
        return seen.contains(stream.name) &&
               graph.camera_of(stream.name) == graph.camera_of(source);
      });
    };
    if (std::ranges::any_of(graph.sources_of(mask.name), is_seen)) return mask.name;
  }
  return "";
}

}  // namespace edgepipe
