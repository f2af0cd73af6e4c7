#include "graph/graph.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"

namespace edgepipe {

std::string StageSpec::description() const { return type->name + " of " + join(inputs); }

bool StageSpec::is_path(const std::string& key) const {
  const Parameter* parameter = find_named(type->parameters, key);
  return parameter != nullptr && std::holds_alternative<Path>(parameter->type);
}

std::vector<std::filesystem::path> StageSpec::files() const {
  std::vector<std::filesystem::path> paths = stage.included_files;
  for (const Node& key : entry.items) {
    if (is_path(key.name)) paths.emplace_back(arguments.get<std::string>(key.name));
  }
  return paths;
}

std::vector<std::string> Graph::lanes() const {
  std::vector<std::string> names = names_of(sources);
  for (const StageSpec& stage : stages) {
    if (stage.lane == stage.name) names.push_back(stage.name);
  }
  return names;
}

const std::string& Graph::picture_of(const std::string& name) const {
  const StageSpec* stage = find_named(stages, name);
  return stage != nullptr ? stage->picture : find_named(sources, name)->name;
}

const std::string& Graph::timeline_of(const std::string& name) const {
  const StageSpec* stage = find_named(stages, name);
  return stage != nullptr ? stage->timeline : find_named(sources, name)->name;
}

std::optional<double> Graph::steady_rate_of(const std::string& name) const {
  const StageSpec* stage = find_named(stages, name);
  if (stage == nullptr || stage->is_junction()) return std::nullopt;
  const std::optional own = stage->stage.timing.steady_rate;
  const std::optional earlier = steady_rate_of(stage->inputs.front());
  if (own && earlier) return std::min(*own, *earlier);
  return own ? own : earlier;
}

const std::string& Graph::sound_of(const std::string& name) const {
  const StageSpec* junction = find_named(stages, timeline_of(name));
  return junction != nullptr && junction->speed() == 1 ? sound_of(junction->inputs.front())
                                                       : timeline_of(name);
}

const std::string& Graph::camera_of(const std::string& name) const {
  const SourceSpec* source = find_named(sources, timeline_of(name));
  return source != nullptr && !source->stream_of.empty() ? source->stream_of : timeline_of(name);
}

const std::string& Graph::lane_of(const std::string& name) const {
  const StageSpec* maker = find_named(stages, picture_of(name));
  return maker != nullptr ? maker->lane : picture_of(name);
}

std::set<std::string> Graph::upstream_of(const std::string& name) const {
  std::set<std::string> upstream{name};
  for (const StageSpec& stage : std::views::reverse(stages)) {
    if (upstream.contains(stage.name)) upstream.insert(stage.inputs.begin(), stage.inputs.end());
  }
  return upstream;
}

const StageSpec& Graph::detector_of(const StageSpec& stage) const {
  const StageSpec* found = &stage;
  while (!found->takes_from.empty()) found = find_named(stages, found->takes_from);
  return *found;
}

Duration Graph::delay_of(const StageSpec& stage) const {
  const std::optional<Timing::Window>& window = stage.stage.timing.window;
  const std::optional<double> rate = detector_of(stage).stage.timing.most_per_second;
  return window ? window->after + (rate ? from_seconds(1 / *rate) : Duration{}) : Duration{};
}

std::set<std::string> Graph::sources_of(const std::string& name) const {
  std::set<std::string> upstream = upstream_of(name);
  for (const StageSpec& stage : stages) upstream.erase(stage.name);
  return upstream;
}

std::vector<const OutputSpec*> Graph::outputs_of(const std::string& lane) const {
  std::vector<const OutputSpec*> fed;
  for (const OutputSpec& output : outputs) {
    if (lane == (output.results() != nullptr ? timeline_of(output.input) : lane_of(output.input)))
      fed.push_back(&output);
  }
  return fed;
}

std::vector<std::pair<std::string, const StageSpec*>> Graph::links_from(
    const std::string& lane) const {
  std::vector<std::pair<std::string, const StageSpec*>> found;
  for (const StageSpec& stage : stages) {
    for (const LinkSpec& link : stage.links) {
      if (lane_of(link.name) == lane) found.emplace_back(link.name, &stage);
    }
  }
  return found;
}

bool Graph::starts_clips(const std::string& lane) const {
  return std::ranges::any_of(outputs, [&](const OutputSpec& output) {
    const StageSpec* stage = find_named(stages, output.when().value_or(""));
    return stage != nullptr && (stage->lane == lane || stage->timeline == lane);
  });
}

std::string Graph::earlier_encoder(const std::string& encoder, const Graph& earlier) const {
  std::set<std::string> taken;
  for (const bool keeps_picture : {true, false}) {
    for (const OutputSpec& output : outputs) {
      const OutputSpec* old = find_named(earlier.outputs, output.name);
      if (old == nullptr || !output.continues(*old) ||
          keeps_picture != (picture_of(output.input) == earlier.picture_of(old->input)))
        continue;
      if (taken.insert(old->encoder).second && output.encoder == encoder) return old->encoder;
    }
  }
  return "";
}

std::vector<std::string> Graph::unread() const {
  std::vector<std::string> names = names_of(sources, stages);
  for (const StageSpec& stage : stages) {
    for (const std::string& input : stage.inputs) std::erase(names, input);
    std::erase(names, stage.takes_from);
    if (const std::optional<Takes>& takes = stage.stage.takes) std::erase(names, takes->stage);
  }
  for (const OutputSpec& output : outputs) {
    std::erase(names, output.input);
    std::erase(names, output.when());
  }
  return names;
}

void Graph::warn_of_likely_slips() const {
  std::set<std::string> said;  // Stages may share a file.
  for (const StageSpec& spec : stages) {
    for (const std::string& warning : spec.stage.warnings) {
      if (said.insert(warning).second) log::warning(warning);
    }
  }
  if (outputs.empty()) return;
  // Who asks for a stage's results alone, as in -o count=a.jsonl, wants no picture.
  const bool wants_last = !std::ranges::all_of(outputs, [](const OutputSpec& output) {
    const Node* input = find_named(output.entry.items, "input");
    return output.results() != nullptr && input != nullptr && input->from_command_line;
  });
  for (const std::string& name : unread()) {
    if (name == last_picture && !wants_last) continue;
    const StageSpec* stage = find_named(stages, name);
    const Origin& origin =
        stage != nullptr ? stage->entry.origin : find_named(sources, name)->origin;
    log::warning(fmt::format("{}: no stage or output reads '{}'", origin, name));
  }
}

void Graph::refuse_gpu_stages() const {
  for (const StageSpec& stage : stages) {
    if (!stage.type->needs_gpu) continue;
    throw UsageError(stage.entry.origin,
                     fmt::format("stage '{}' needs a GPU, and the stages would run on the CPU; "
                                 "'edgepipe doctor' shows whether this machine has one",
                                 stage.name));
  }
}

}  // namespace edgepipe
