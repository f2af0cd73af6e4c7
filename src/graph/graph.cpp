#include "graph/graph.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/arguments.hpp"

namespace edgepipe {
namespace {

const StageType& read_type(const Node& entry) {
  const std::vector<std::string> types = names_of(stage_types());
  const Node* node = find_named(entry.items, "type");
  if (node == nullptr) {
    for (const Node& key : entry.items) {
      if (suggest(key.name, {"type", "name", "input", "size"}).ends_with("'type'?")) {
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

StageSpec read_stage(const Node& entry) {
  const StageType& type = read_type(entry);
  const Arguments arguments =
      read_arguments(entry, type.parameters, {"type", "name", "input"}, "stage " + type.name);
  try {
    return {entry.name, &type, read_input(entry), type.configure(arguments), entry};
  } catch (const ArgumentError& error) {
    throw UsageError(origin_of(entry, error.key()), error.what());
  }
}

void link_inputs(Graph& graph) {
  const std::vector<std::string> names = names_of(graph.sources, graph.stages);
  const auto link = [&](auto& reader, const std::string& fallback) {
    if (reader.input.empty()) reader.input = fallback;
    if (contains(names, reader.input)) return;
    throw UsageError(origin_of(reader.entry, "input"),
                     fmt::format("input '{}' is no source or stage; {}", reader.input,
                                 suggest(reader.input, names)));
  };
  std::string above = graph.sources.front().name;
  for (StageSpec& stage : graph.stages) {
    link(stage, above);
    above = stage.name;
  }
  for (OutputSpec& output : graph.outputs) link(output, above);
  graph.last_picture = above;
}

[[noreturn]] void refuse_cycle(const std::vector<StageSpec>& unplaced) {
  // Each of these reads another of them, so walking upstream ends in a cycle.
  const StageSpec* stage = &unplaced.front();
  for (std::size_t i = 0; i < unplaced.size(); ++i) stage = find_named(unplaced, stage->input);

  std::vector<const StageSpec*> cycle{stage};
  while (cycle.back()->input != stage->name) {
    cycle.push_back(find_named(unplaced, cycle.back()->input));
  }
  // Blame the stage that is written first: it is the one that points forward.
  std::ranges::rotate(cycle, std::ranges::min_element(cycle));
  std::string chain = "'" + cycle.front()->name + "'";
  for (const StageSpec* member : cycle) {
    chain += fmt::format("{} reads '{}'", member == cycle.front() ? "" : ", which", member->input);
  }
  throw UsageError(origin_of(cycle.front()->entry, "input"),
                   fmt::format("the stages form a cycle: {}; change one 'input'", chain));
}

/// Keeps the file's order wherever that is possible.
void sort_stages(Graph& graph) {
  std::vector<StageSpec> unplaced = std::exchange(graph.stages, {});
  while (!unplaced.empty()) {
    const auto ready = std::ranges::find_if(unplaced, [&](const StageSpec& stage) {
      return find_named(unplaced, stage.input) == nullptr;
    });
    if (ready == unplaced.end()) refuse_cycle(unplaced);
    graph.stages.push_back(std::move(*ready));
    unplaced.erase(ready);
  }
}

/// A file that is streamed or shown would otherwise rush by.
void pace_watched_sources(Graph& graph) {
  for (const OutputSpec& output : graph.outputs) {
    SourceSpec& source = *find_named(graph.sources, graph.source_of(output.input));
    const bool undecided = !source.is_endless() && !source.options.find<bool>("realtime");
    if (output.needs_real_time() && undecided) source.options.set("realtime", true);
  }
}

}  // namespace

const std::string& Graph::source_of(const std::string& name) const {
  const std::string* upstream = &name;
  while (const StageSpec* stage = find_named(stages, *upstream)) upstream = &stage->input;
  return find_named(sources, *upstream)->name;
}

std::vector<const OutputSpec*> Graph::outputs_of(const std::string& source) const {
  std::vector<const OutputSpec*> fed;
  for (const OutputSpec& output : outputs) {
    if (source_of(output.input) == source) fed.push_back(&output);
  }
  return fed;
}

std::vector<std::string> Graph::unread() const {
  std::vector<std::string> names = names_of(sources, stages);
  for (const StageSpec& stage : stages) std::erase(names, stage.input);
  for (const OutputSpec& output : outputs) std::erase(names, output.input);
  return names;
}

Graph build_graph(const Draft& draft, const std::filesystem::path& folder, Purpose purpose) {
  Graph graph;
  for (const Node& entry : draft.sources)
    graph.sources.push_back(read_source(entry, folder, purpose));
  for (const Node& entry : draft.stages) graph.stages.push_back(read_stage(entry));
  for (const Node& entry : draft.outputs) {
    OutputSpec output = read_output(entry, folder, purpose);
    for (const OutputSpec& earlier : graph.outputs) check_apart(earlier, output);
    graph.outputs.push_back(std::move(output));
  }
  link_inputs(graph);
  sort_stages(graph);
  pace_watched_sources(graph);
  return graph;
}

}  // namespace edgepipe
