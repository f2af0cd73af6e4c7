#include "graph/copies.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace {

/// Empty if it can be.
std::string why_not_copied(const SourceSpec& source) {
  if (!source.privacy.empty())
    return fmt::format("a copy would show what the 'privacy' of '{}' hides", source.name);
  if (!source.may_have_packets())
    return fmt::format("'{}' gives no H.264 or H.265 to copy", source.name);
  if (source.forced_rate().numerator > 0 || source.matrix || source.range)
    return fmt::format("a copy cannot follow the 'fps', 'matrix' or 'range' of '{}'", source.name);
  return "";
}

void link_copy(Graph& graph, const OutputSpec& output) {
  const Origin& origin = origin_of(output.entry, "codec");
  SourceSpec* source = find_named(graph.sources, graph.picture_of(output.input));
  if (source == nullptr) {
    throw UsageError(
        origin, fmt::format("only a source can be copied, and this output takes the picture of "
                            "stage '{}'; give it 'input: {}', or remove 'codec: copy'",
                            output.input, *graph.sources_of(output.input).begin()));
  }
  if (const std::string cause = why_not_copied(*source); !cause.empty())
    throw UsageError(origin, cause + "; remove 'codec: copy'");
  source->is_copied = true;
}

bool needs_pixels(const Graph& graph, const std::string& source) {
  const auto reads = [&](const StageSpec& stage) { return contains(stage.inputs, source); };
  const auto takes = [&](const OutputSpec& output) {
    return output.input == source && !output.is_copy() && !output.takes_events();
  };
  return std::ranges::any_of(graph.stages, reads) || std::ranges::any_of(graph.outputs, takes);
}

}  // namespace

void link_copies(Graph& graph) {
  for (OutputSpec& output : graph.outputs) {
    if (output.is_copy()) link_copy(graph, output);
    const SourceSpec* source = find_named(graph.sources, graph.sound_of(output.input));
    output.has_camera_sound = source != nullptr && source->has_camera_sound() &&
                              output.packets() != nullptr && output.packets()->takes_camera_sound;
  }
  for (SourceSpec& source : graph.sources)
    source.is_decoded = !source.is_copied || needs_pixels(graph, source.name);
}

std::string lock_by_copy(const Graph& graph, const std::string& source) {
  for (const OutputSpec& output : graph.outputs) {
    if (!output.is_copy() || graph.picture_of(output.input) != source) continue;
    return fmt::format(
        "output '{}' copies '{}', and would show what its 'privacy' hides; remove "
        "'codec: copy' from the file",
        output.name, source);
  }
  return "";
}

std::vector<const OutputSpec*> needless_encodings(const Graph& graph, const Plans& plans) {
  std::vector<const OutputSpec*> found;
  for (const OutputSpec& output : graph.outputs) {
    const SourceSpec* source = find_named(graph.sources, graph.lane_of(output.input));
    if (output.encoder.empty() || source == nullptr || !source->is_network ||
        !why_not_copied(*source).empty())
      continue;
    const Plan& plan = *plans.at(source->name);
    const PlannedStage* stage = find_named(plan.stages, graph.picture_of(output.input));
    if (stage == nullptr || stage->picture.planes == plan.shown.planes) found.push_back(&output);
  }
  return found;
}

}  // namespace edgepipe
