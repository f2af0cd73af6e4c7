#include "graph/lanes.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/lane_checks.hpp"
#include "graph/masks.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace {

bool needs_own_clock(const Graph& graph, const StageSpec& stage) {
  const std::optional<Timing::OwnClock>& clock = stage.stage.timing.own_clock;
  const std::string& first = graph.lane_of(stage.inputs.front());
  const SourceSpec* source = find_named(graph.sources, graph.timeline_of(first));
  const bool marks_dead_camera = find_named(stage.entry.items, "timeout") != nullptr &&
                                 source != nullptr && source->is_camera();
  const auto is_in_first = [&](const std::string& input) { return graph.lane_of(input) == first; };
  return clock && (clock->rate || clock->speed != 1 || marks_dead_camera ||
                   !std::ranges::all_of(stage.inputs, is_in_first));
}

/// It is one that has been placed already, so no lane waits for itself.
const StageSpec& giver_for(const Graph& graph, const StageSpec& stage, const Takes& takes) {
  const std::set<std::string> upstream = graph.upstream_of(stage.name);
  for (const StageSpec& other : std::views::reverse(graph.stages)) {
    if (&other >= &stage || !takes.is_met_by(other.type->gives) || other.timeline != stage.timeline)
      continue;
    if (takes.stage.empty() ? upstream.contains(other.name) : other.name == takes.stage)
      return other;
  }
  throw UsageError(
      origin_of(stage.entry, takes.key),
      fmt::format(
          "stage '{}' needs {} of the same source{}", stage.name,
          takes.kind == Gives::tracks ? "objects from an earlier track stage"
                                      : "objects from an earlier stage",
          takes.stage.empty() ? "" : fmt::format(", which '{}' is not", printable(takes.stage))));
}

std::vector<std::string> figures_for(const Graph& graph, const StageSpec& stage) {
  std::vector<std::string> names;
  for (const std::string& name : graph.upstream_of(stage.name)) {
    const StageSpec* other = find_named(graph.stages, name);
    if (other != nullptr && other->stage.figure &&
        &graph.detector_of(*other) == &graph.detector_of(stage))
      names.push_back(name);
  }
  return names;
}

void find_early_links(Graph& graph) {
  constexpr Duration kOvershoot = std::chrono::milliseconds(500);  // A few frames past a window.
  std::map<std::string, Duration> lags;  // By lane: how far its frames are behind its source's.
  for (StageSpec& stage : graph.stages) {
    if (stage.lane != stage.name) continue;
    std::vector<std::pair<std::string, Duration>> needs;
    needs.reserve(stage.links.size() + 1);
    for (const LinkSpec& link : stage.links)
      needs.emplace_back(link.name, lags[graph.lane_of(link.name)]);
    if (const StageSpec* giver = find_named(graph.stages, stage.takes_from))
      needs.emplace_back(giver->name, lags[giver->lane]);
    Duration latest{};
    for (const auto& [name, lag] : needs) latest = std::max(latest, lag);
    stage.early_links.clear();
    for (const auto& [name, lag] : needs) {
      if (lag < latest) stage.early_links[name] = latest;
    }
    lags[stage.name] =
        latest + (stage.stage.timing.window ? graph.delay_of(stage) + kOvershoot : Duration{});
  }
}

}  // namespace

void cut_into_lanes(Graph& graph) {
  for (StageSpec& stage : graph.stages) {
    const std::string& input = stage.inputs.front();
    const bool is_junction = needs_own_clock(graph, stage);
    const bool is_sampled = stage.stage.timing.most_per_second.has_value();
    stage.timeline = is_junction ? stage.name : graph.timeline_of(input);
    stage.picture = is_sampled || !stage.stage.has_steps() ? graph.picture_of(input) : stage.name;
    const bool follows = is_sampled || stage.stage.timing.steady_rate || stage.stage.measure;
    stage.lane = is_junction || follows ? stage.name : graph.lane_of(input);
    if (const std::optional<Takes>& takes = stage.stage.takes) {
      const StageSpec& giver = giver_for(graph, stage, *takes);
      stage.takes_from = takes->as_detected ? graph.detector_of(giver).name : giver.name;
      if (takes->with_figures) stage.figures = figures_for(graph, stage);
      stage.lane = stage.stage.has_steps() ? stage.name : giver.lane;
    }
  }
  renew_links(graph);
}

void renew_links(Graph& graph) {
  check_lanes(graph);
  for (StageSpec& stage : graph.stages) {
    if (stage.lane != stage.name) continue;
    stage.links.clear();
    for (const std::string& input : stage.inputs) {
      const std::string& picture = graph.picture_of(input);
      if (find_named(stage.links, picture) == nullptr)
        stage.links.push_back({picture, masks_over(graph, picture)});
    }
  }
  find_early_links(graph);
}

}  // namespace edgepipe
