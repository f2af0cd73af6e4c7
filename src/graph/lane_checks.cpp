#include "graph/lane_checks.hpp"

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/masks.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace {

/// That many frames are held in memory.
constexpr std::chrono::seconds kLongestDelay{5};

/// For a stage that changes pixels by objects.
void check_objects_fit(const Graph& graph, const StageSpec& stage, const Takes& takes) {
  const StageSpec& detector = graph.detector_of(stage);
  const std::set<std::string> seen = graph.upstream_of(detector.name);
  const std::set<std::string> changed = graph.upstream_of(stage.name);
  for (const StageSpec& other : graph.stages) {
    const auto moves_things = other.type->moves_things;
    const bool moves = moves_things != nullptr && moves_things(other.arguments);
    if (seen.contains(other.name) == changed.contains(other.name) ||
        (!moves && !other.stage.timing.steady_rate))
      continue;
    throw UsageError(origin_of(stage.entry, takes.key),
                     fmt::format("the boxes of '{0}' would be in the wrong places for '{1}', since "
                                 "'{2}' {3} between them; put '{2}' before '{0}', or "
                                 "after '{1}'",
                                 detector.name, stage.name, other.name,
                                 moves ? "moves the picture" : "changes the frames' times"));
  }
  if (graph.delay_of(stage) <= kLongestDelay) return;
  throw UsageError(origin_of(stage.entry, takes.key),
                   fmt::format("'{}' would hold frames for {:.3g} s until '{}' has looked, and the "
                               "limit is {} s; raise that stage's rate",
                               stage.name, to_seconds(graph.delay_of(stage)), detector.name,
                               kLongestDelay.count()));
}

/// A stage that measures moves each frame by what it finds.
void check_polygons_stay(const Graph& graph, const StageSpec& mask) {
  for (const std::string& name : graph.upstream_of(mask.name)) {
    const StageSpec* earlier = find_named(graph.stages, name);
    if (earlier == nullptr || !earlier->stage.measure) continue;
    throw UsageError(origin_of(mask.entry, mask_key(graph, mask.name)),
                     fmt::format("'{0}' would move things out from under the polygons of '{1}'; "
                                 "put '{0}' after '{1}'",
                                 name, mask.name));
  }
}

/// A timeline's seconds for each of a file's, with which it has to keep in step.
struct Speed {
  std::string file;
  double seconds;
};

using Speeds = std::map<std::string, Speed>;

/// The two go on at one pace from now on, and so do all that keep in step with either.
void keep_in_step(Speeds& speeds, const Speed& first, const Speed& other,
                  const StageSpec& junction) {
  if (other.file == first.file && std::abs(other.seconds / first.seconds - 1) > 1e-9)
    throw UsageError(origin_of(junction.entry, "input"),
                     fmt::format("'{}' would read '{}' at two speeds at once; list the file as "
                                 "two sources",
                                 junction.name, first.file));
  const std::string old_file = other.file;  // Both are among those that change.
  const Speed scale{first.file, first.seconds / other.seconds};
  for (auto& [timeline, speed] : speeds) {
    if (speed.file == old_file) speed = {scale.file, speed.seconds * scale.seconds};
  }
}

/// A file is read once, so its branches cannot get ever further apart.
void check_speeds_agree(const Graph& graph) {
  Speeds speeds;
  for (const SourceSpec& source : graph.sources) {
    if (!source.is_camera()) speeds[source.name] = {source.name, 1};
  }
  for (const StageSpec& stage : graph.stages) {
    if (!stage.is_junction()) continue;
    std::vector<const Speed*> inputs;
    for (const std::string& input : stage.inputs) {
      const auto found = speeds.find(graph.timeline_of(input));
      if (found != speeds.end()) inputs.push_back(&found->second);
    }
    for (const Speed* input : inputs) keep_in_step(speeds, *inputs.front(), *input, stage);
    // With a camera, it drops frames for a reader that is behind.
    if (inputs.size() == stage.inputs.size())
      speeds[stage.name] = {inputs.front()->file, inputs.front()->seconds / stage.speed()};
  }
}

}  // namespace

void check_lanes(const Graph& graph) {
  check_speeds_agree(graph);
  for (const StageSpec& stage : graph.stages) {
    if (stage.stage.mask && !hides_objects(stage)) check_polygons_stay(graph, stage);
    const std::optional<Takes>& takes = stage.stage.takes;
    if (takes && stage.lane == stage.name) check_objects_fit(graph, stage, *takes);
  }
}

}  // namespace edgepipe
