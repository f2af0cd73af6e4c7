#include "graph/event_links.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace {

std::vector<std::string> stages_with_events(const Graph& graph) {
  std::vector<std::string> names;
  for (const StageSpec& stage : graph.stages) {
    if (stage.type->gives == Gives::events) names.push_back(stage.name);
  }
  return names;
}

/// Nothing if only opening its source can tell.
std::optional<bool> is_live(const Graph& graph, const std::string& picture) {
  std::optional<bool> live = false;
  for (const std::string& name : graph.sources_of(picture)) {
    const SourceSpec& source = *find_named(graph.sources, name);
    if (source.is_endless() || source.is_paced()) return true;
    if (source.is_described()) live.reset();
  }
  return live;
}

void check_when(const Graph& graph, const OutputSpec& output, const std::string& stage) {
  const Origin& origin = origin_of(output.entry, "when");
  const std::vector<std::string> names = stages_with_events(graph);
  if (!contains(names, stage)) {
    throw UsageError(origin,
                     fmt::format("'{}' is no stage that gives events; {}", printable(stage),
                                 names.empty() ? "add one of type motion" : suggest(stage, names)));
  }
  const std::optional watches_live = is_live(graph, stage);
  if (!watches_live || is_live(graph, output.input) != !*watches_live) return;
  throw UsageError(
      origin,
      fmt::format("'{}' watches '{}', but this output records '{}', and only one of them is "
                  "live; give that a motion stage of its own",
                  stage, graph.timeline_of(stage), graph.timeline_of(output.input)));
}

std::set<std::string> heard_by(const Graph& graph, const OutputSpec& output) {
  const std::vector<std::string> stages = stages_with_events(graph);
  const SourceSpec* input = find_named(graph.sources, output.input);
  const bool is_camera = input != nullptr && (input->is_camera() || input->is_described());
  if (output.results() == nullptr) return {};
  const bool is_log = !output.results()->all_events;
  if (is_log && !is_camera && !contains(stages, output.input)) return {};

  std::set<std::string> heard = graph.upstream_of(output.input);
  std::erase_if(heard, [&](const std::string& name) {
    if (const SourceSpec* source = find_named(graph.sources, name))
      return !source->is_endless() && !source->is_described();
    return is_log ? name != output.input : !contains(stages, name);
  });
  if (!heard.empty()) return heard;
  throw UsageError(origin_of(output.entry, "input"),
                   fmt::format("'{}' would get no events: '{}' has no motion stage or camera "
                               "before it, nor a zone or count",
                               output.label, output.input));
}

EventSource::Kind kind_of_events(const StageSpec* stage) {
  if (stage == nullptr) return EventSource::Kind::camera;
  if (!stage->stage.figure) return EventSource::Kind::motion;
  return stage->stage.figure->line.empty() ? EventSource::Kind::zone : EventSource::Kind::line;
}

std::vector<EventSource> event_sources_of(const Graph& graph, const OutputSpec& output) {
  std::vector<EventSource> sources;
  sources.reserve(output.hears.size() + graph.outputs.size());
  for (const std::string& name : output.hears)
    sources.push_back(
        {name, kind_of_events(find_named(graph.stages, name)), graph.timeline_of(name)});
  for (const OutputSpec& other : graph.outputs) {
    if (&other != &output)
      sources.push_back({other.name, EventSource::Kind::output, graph.timeline_of(other.input)});
  }
  for (EventSource& source : sources) source.device = graph.camera_of(source.camera);
  return sources;
}

}  // namespace

void link_events(Graph& graph) {
  for (OutputSpec& output : graph.outputs) {
    if (const std::optional stage = output.when()) check_when(graph, output, *stage);
    output.hears = heard_by(graph, output);
    if (output.takes_events()) output.event_sources = event_sources_of(graph, output);
  }
}

}  // namespace edgepipe
