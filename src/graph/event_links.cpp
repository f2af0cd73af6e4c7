#include "graph/event_links.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace {

std::vector<std::string> stages_with_events(const Graph& graph) {
  std::vector<std::string> names;
  for (const StageSpec& stage : graph.stages) {
    if (stage.type->gives_events) names.push_back(stage.name);
  }
  return names;
}

void check_when(const Graph& graph, const OutputSpec& output, const std::string& stage) {
  const Origin& origin = origin_of(output.entry, "when");
  const std::vector<std::string> names = stages_with_events(graph);
  if (!contains(names, stage)) {
    throw UsageError(origin,
                     fmt::format("'{}' is no stage that gives events; {}", printable(stage),
                                 names.empty() ? "add one of type motion" : suggest(stage, names)));
  }
  if (graph.head_of(stage) == graph.head_of(output.input)) return;
  throw UsageError(
      origin,
      fmt::format(
          "'{}' watches '{}', but this output records '{}'; give that a motion stage of its own",
          stage, graph.head_of(stage), graph.head_of(output.input)));
}

std::set<std::string> heard_by(const Graph& graph, const OutputSpec& output) {
  const std::vector<std::string> stages = stages_with_events(graph);
  const SourceSpec* input = find_named(graph.sources, output.input);
  const bool is_camera = input != nullptr && (input->is_camera() || input->is_described());
  const bool is_log =
      output.kind == OutputKind::jsonl && (is_camera || contains(stages, output.input));
  if (!is_log && !output.is_broker()) return {};

  std::set<std::string> heard = graph.upstream_of(output.input);
  std::erase_if(heard, [&](const std::string& name) {
    if (const SourceSpec* source = find_named(graph.sources, name))
      return !source->is_endless() && !source->is_described();
    return is_log ? name != output.input : !contains(stages, name);
  });
  if (!heard.empty()) return heard;
  throw UsageError(
      origin_of(output.entry, "input"),
      fmt::format("'{}' would get no events: '{}' has no motion stage or camera before it",
                  output.label(), output.input));
}

}  // namespace

void link_events(Graph& graph) {
  for (OutputSpec& output : graph.outputs) {
    if (const std::optional stage = output.when()) check_when(graph, output, *stage);
    output.hears = heard_by(graph, output);
    for (const SourceSpec& source : graph.sources) {
      if (output.hears.contains(source.name)) output.cameras.insert(source.name);
    }
  }
}

}  // namespace edgepipe
