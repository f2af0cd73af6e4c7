#include "graph/shown_picture.hpp"

#include <ranges>

#include "base/text.hpp"
#include "graph/masks.hpp"

namespace edgepipe {
namespace {

bool comes_seldom(const Graph& graph, const std::string& name) {
  return graph.steady_rate_of(name).value_or(1) < 1;
}

}  // namespace

std::string shown_picture(const PipelineSpec& pipeline, const std::string& timeline) {
  const Graph& graph = *pipeline.graph;
  const std::vector<std::string> names = names_of(graph.sources, graph.stages);
  std::string seldom;
  for (const std::string& name : std::views::reverse(names)) {
    if (graph.timeline_of(name) != timeline || !mask_missing_from(pipeline, name).empty()) continue;
    if (!comes_seldom(graph, name)) return name;
    if (seldom.empty()) seldom = name;
  }
  return seldom;
}

std::string usual_picture(const PipelineSpec& pipeline) {
  const Graph& graph = *pipeline.graph;
  const std::string& last = graph.last_picture;
  const std::string sooner =
      comes_seldom(graph, last) ? shown_picture(pipeline, graph.timeline_of(last)) : "";
  return sooner.empty() ? last : sooner;
}

}  // namespace edgepipe
