// From a draft's entries to a graph: reading the stages, linking them, and putting them in order.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/copies.hpp"
#include "graph/event_links.hpp"
#include "graph/graph.hpp"
#include "graph/lanes.hpp"
#include "graph/streams.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace {

const StageType& read_type(const Node& entry) {
  const std::vector<std::string> types = names_of(stage_types());
  const Node* node = find_named(entry.items, "type");
  if (node == nullptr) {
    for (const Node& key : entry.items) {
      if (key.name.starts_with("type:"))
        throw UsageError(key.origin, "put a space after the colon of 'type:'");
      if (near_name(key.name, {"type", "name", "input", "size"}) == "type") {
        throw UsageError(
            key.origin, fmt::format("unknown key '{}' in a stage; did you mean 'type'?", key.name));
      }
    }
    throw UsageError(entry.origin, "a stage needs a 'type', one of: " + join(types));
  }
  node->require(Node::Kind::scalar, "one of " + join(types));
  const StageType* type = find_named(stage_types(), lower_case(node->text()));
  if (type == nullptr) {
    throw UsageError(node->origin, fmt::format("unknown stage type '{}'; {}", node->written,
                                               suggest(node->text(), types)));
  }
  return *type;
}

StageSpec read_stage(const Node& entry, const std::filesystem::path& folder) {
  const StageType& type = read_type(entry);
  Arguments arguments =
      read_arguments(entry, type.parameters, {"type", "name", "input"}, "stage " + type.name);
  start_paths_at(folder, entry, type.parameters, arguments);
  try {
    return {
        entry.name, &type, read_inputs(entry, type.inputs), arguments, type.configure(arguments),
        entry};
  } catch (const ArgumentError& error) {
    throw UsageError(origin_of(entry, error.key()), error.what());
  }
}

/// A stage of several inputs takes every source.
std::vector<std::string> usual_inputs(const Graph& graph, const StageSpec& stage,
                                      const std::string& above) {
  const Integer& count = stage.type->inputs;
  if (count.max == 1) return {above};
  if (std::ssize(graph.sources) >= count.min && std::ssize(graph.sources) <= count.max)
    return names_of(graph.sources);
  throw UsageError(
      stage.entry.origin,
      fmt::format("stage {} needs an 'input', as in input: [first, second]", stage.type->name));
}

void link_inputs(Graph& graph) {
  const std::vector<std::string> names = names_of(graph.sources, graph.stages);
  const auto check = [&](const std::string& input, const Node& entry) {
    if (contains(names, input)) return;
    throw UsageError(origin_of(entry, "input"), fmt::format("input '{}' is no source or stage; {}",
                                                            input, suggest(input, names)));
  };
  std::string above = graph.sources.front().name;
  for (StageSpec& stage : graph.stages) {
    if (stage.inputs.empty()) stage.inputs = usual_inputs(graph, stage, above);
    for (const std::string& input : stage.inputs) check(input, stage.entry);
    above = stage.name;
  }
  for (OutputSpec& output : graph.outputs) {
    if (output.input.empty()) output.input = above;
    check(output.input, output.entry);
  }
  graph.last_picture = above;
}

/// The first of these that the stage reads, or null.
const StageSpec* input_among(const std::vector<StageSpec>& stages, const StageSpec& stage) {
  for (const std::string& input : stage.inputs) {
    if (const StageSpec* found = find_named(stages, input)) return found;
  }
  return nullptr;
}

[[noreturn]] void refuse_cycle(const std::vector<StageSpec>& unplaced) {
  // Each of these reads another of them, so walking upstream ends in a cycle.
  const StageSpec* stage = &unplaced.front();
  for (std::size_t i = 0; i < unplaced.size(); ++i) stage = input_among(unplaced, *stage);

  std::vector<const StageSpec*> cycle{stage};
  while (input_among(unplaced, *cycle.back()) != stage)
    cycle.push_back(input_among(unplaced, *cycle.back()));
  // Blame the stage that is written first: it is the one that points forward.
  std::ranges::rotate(cycle, std::ranges::min_element(cycle));
  std::string chain = "'" + cycle.front()->name + "'";
  for (const StageSpec* member : cycle) {
    chain += fmt::format("{} reads '{}'", member == cycle.front() ? "" : ", which",
                         input_among(unplaced, *member)->name);
  }
  throw UsageError(origin_of(cycle.front()->entry, "input"),
                   fmt::format("the stages form a cycle: {}; change one 'input'", chain));
}

/// Keeps the file's order wherever that is possible.
void sort_stages(Graph& graph) {
  std::vector<StageSpec> unplaced = std::exchange(graph.stages, {});
  while (!unplaced.empty()) {
    const auto ready = std::ranges::find_if(
        unplaced, [&](const StageSpec& stage) { return input_among(unplaced, stage) == nullptr; });
    if (ready == unplaced.end()) refuse_cycle(unplaced);
    graph.stages.push_back(std::move(*ready));
    unplaced.erase(ready);
  }
}

void share_encoders(Graph& graph) {
  for (OutputSpec& output : graph.outputs) {
    if (output.packets() == nullptr || output.is_copy()) continue;
    const auto asks_the_same = [&](const OutputSpec& other) {
      return other.packets() != nullptr && other.packets()->encoder == output.packets()->encoder &&
             graph.picture_of(other.input) == graph.picture_of(output.input);
    };
    output.encoder = std::ranges::find_if(graph.outputs, asks_the_same)->name;
  }
}

/// A second -i is easily taken for a way to join files.
void refuse_unread_inputs(const Draft& draft, const Graph& graph) {
  if (graph.outputs.empty()) return;
  for (const std::string& name : graph.unread()) {
    const Node* source = find_named(draft.sources, name);
    if (source == nullptr || !source->from_command_line) continue;
    throw UsageError(
        source->origin,
        fmt::format("nothing would read '{}', since a source takes one file; for several, use "
                    "'edgepipe batch', or a pipeline with a mosaic or a blend",
                    find_named(graph.sources, name)->label()));
  }
}

void refuse_shifted_frames(const Graph& graph) {
  for (const StageSpec& stage : graph.stages) {
    const SourceSpec* source = find_named(graph.sources, stage.timeline);
    if (!stage.stage.needs_first_frame || source == nullptr || source->start() <= Duration{})
      continue;
    throw UsageError(
        stage.entry.origin,
        fmt::format("with 'start', frames are counted from there, so stage '{}' would "
                    "give its lines to other pictures; if they are counted so too, set "
                    "'excerpt: true'",
                    stage.name));
  }
}

/// A file that is streamed or shown would otherwise rush by. Beside a camera, the junction paces
/// it, and it does not begin before that.
void pace_watched_sources(Graph& graph) {
  for (const OutputSpec& output : graph.outputs) {
    const std::set<std::string> sources = graph.sources_of(output.input);
    const bool has_camera = std::ranges::any_of(sources, [&](const std::string& name) {
      return find_named(graph.sources, name)->is_camera();
    });
    if (!output.needs_real_time || has_camera) continue;
    for (const std::string& name : sources) find_named(graph.sources, name)->prefer_real_time();
  }
}

}  // namespace

void Graph::set_keys(const Node& entry, const std::filesystem::path& folder) {
  StageSpec& stage = *find_named(stages, entry.name);
  StageSpec revised = read_stage(entry, folder);
  stage.arguments = std::move(revised.arguments);
  stage.stage = std::move(revised.stage);
  stage.entry = std::move(revised.entry);
  renew_links(*this);
}

void Graph::set_privacy(const std::string& source, const Polygons& privacy) {
  if (const std::string lock = lock_by_copy(*this, source); !lock.empty() && !privacy.empty())
    throw UsageError(lock);
  find_named(sources, source)->privacy = privacy;
  check_streams(*this);
  renew_links(*this);
}

Graph build_graph(const Draft& draft, const std::filesystem::path& folder, Purpose purpose) {
  Graph graph;
  graph.is_optimized = draft.is_optimized;
  for (const Node& entry : draft.sources)
    graph.sources.push_back(read_source(entry, folder, purpose));
  for (const Node& entry : draft.stages) graph.stages.push_back(read_stage(entry, folder));
  for (const Node& entry : draft.outputs) {
    OutputSpec output = read_output(entry, folder, purpose);
    for (const OutputSpec& earlier : graph.outputs) check_apart(earlier, output);
    graph.outputs.push_back(std::move(output));
  }
  check_streams(graph);
  link_inputs(graph);
  sort_stages(graph);
  cut_into_lanes(graph);
  refuse_unread_inputs(draft, graph);
  refuse_shifted_frames(graph);
  share_encoders(graph);
  pace_watched_sources(graph);
  link_events(graph);
  link_copies(graph);
  return graph;
}

}  // namespace edgepipe
