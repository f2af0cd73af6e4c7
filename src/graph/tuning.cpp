#include "graph/tuning.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "graph/copies.hpp"
#include "graph/masks.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace {

constexpr const char* kChangeOrigin = "the change";

bool pixelates(const StageSpec& stage) { return stage.stage.mask && stage.stage.mask->block > 0; }

bool keeps_places(const StageSpec& stage, const std::string& key) {
  return stage.type->keeps_places && key != stage.type->moving_key && !pixelates(stage);
}

/// Whether it has the mask's picture in one input, and what that hides in another.
bool joins_around(const Graph& on_disk, const StageSpec& stage, const StageSpec& mask) {
  const auto is_masked = [&](const std::string& input) {
    return on_disk.upstream_of(input).contains(mask.name);
  };
  const auto goes_around = [&, hidden = on_disk.sources_of(mask.name)](const std::string& input) {
    const auto is_hidden = [&](const std::string& source) { return hidden.contains(source); };
    return !is_masked(input) && std::ranges::any_of(on_disk.sources_of(input), is_hidden);
  };
  return std::ranges::any_of(stage.inputs, is_masked) &&
         std::ranges::any_of(stage.inputs, goes_around);
}

/// Whoever can blind a detector uncovers what it would have found.
std::string lock_on_detection(const Graph& on_disk, const std::string& name) {
  for (const StageSpec& mask : on_disk.stages) {
    if (hides_objects(mask) && on_disk.upstream_of(mask.takes_from).contains(name))
      return fmt::format("only the file can change how the objects that '{}' hides are found",
                         mask.name);
  }
  return "";
}

void require_fixed_polygons(const Graph& on_disk, const std::string& name, const Polygons& given) {
  for (const Rows& polygon : mask_polygons(on_disk, name)) {
    if (std::ranges::find(given, polygon) != given.end()) continue;
    throw Forbidden(kChangeOrigin,
                    fmt::format("the file hides this part of '{}', so only the file can move or "
                                "remove that polygon",
                                name));
  }
}

/// Keeps the key's place. Null takes it away.
void put_key(Node& entry, const std::string& key, const Node* value) {
  Node* old = find_named(entry.items, key);
  if (value == nullptr || value->kind == Node::Kind::empty) {
    std::erase_if(entry.items, [&](const Node& item) { return item.name == key; });
  } else if (old != nullptr) {
    *old = *value;
  } else {
    entry.items.push_back(*value);
  }
}

void change_source(const Graph& on_disk, const Node& change, Graph& graph) {
  for (const Node& key : change.items) {
    if (key.name != "privacy")
      throw Forbidden(kChangeOrigin, "only the file can set a source's keys, but for 'privacy'");
    const Polygons privacy = key.kind == Node::Kind::empty ? Polygons{} : read_privacy(change);
    require_fixed_polygons(on_disk, change.name, privacy);
    const std::string lock = lock_before_masks(on_disk, change.name);
    if (!lock.empty() && privacy != mask_polygons(on_disk, change.name))
      throw Forbidden(kChangeOrigin, lock);
    graph.set_privacy(change.name, privacy);
  }
}

void change_stage(const Graph& on_disk, const Node& change, const std::filesystem::path& folder,
                  Graph& graph) {
  const StageSpec& original = *find_named(on_disk.stages, change.name);
  const std::vector<Parameter>& parameters = original.type->parameters;
  refuse_unknown_keys(change, names_of(parameters), "stage " + original.type->name);
  Node entry = find_named(graph.stages, change.name)->entry;
  for (const Node& key : change.items) {
    const std::string lock = lock_on(on_disk, original, *find_named(parameters, key.name));
    if (!lock.empty()) throw Forbidden(kChangeOrigin, lock);
    put_key(entry, key.name, &key);
  }
  const Arguments arguments =
      read_arguments(entry, parameters, {"type", "name", "input"}, "stage " + original.type->name);
  if (!mask_polygons(on_disk, original.name).empty())
    require_fixed_polygons(on_disk, change.name,
                           arguments.get<Polygons>(mask_key(on_disk, change.name)));
  // A value that is back at the file's is written as the file has it.
  for (const Node& key : change.items) {
    if (arguments.value(key.name) == original.arguments.value(key.name))
      put_key(entry, key.name, find_named(original.entry.items, key.name));
  }
  graph.set_keys(entry, folder);
}

}  // namespace

std::string lock_before_masks(const Graph& on_disk, const std::string& name) {
  if (std::string lock = lock_by_copy(on_disk, name); !lock.empty()) return lock;
  if (std::string lock = lock_on_detection(on_disk, name); !lock.empty()) return lock;
  // Whoever can blank or tone a part of each block learns the rest's mean, and so the detail.
  for (const StageSpec& mask : on_disk.stages) {
    if (mask.name == name || !hides_something(on_disk, mask.name) || !pixelates(mask)) continue;
    if (on_disk.upstream_of(mask.name).contains(name))
      return fmt::format("only the file can change a picture before '{}' pixelates it", mask.name);
  }
  return "";
}

std::string lock_on(const Graph& on_disk, const StageSpec& stage, const Parameter& parameter) {
  if (stage.type->is_file_only)
    return fmt::format("only the file can set a {} and its keys", stage.type->name);
  if (parameter.name == objects_parameter().name)
    return "only the file can say which stage it reads";
  if (stage.is_path(parameter.name)) return "only the file can set a path";
  if (contains(stage.type->file_keys, parameter.name)) return "only the file can set this key";
  if (std::string lock = lock_on_detection(on_disk, stage.name); !lock.empty()) return lock;
  const std::optional<Mask>& own_mask = stage.stage.mask;
  if (hides_objects(stage) ||
      (own_mask && !own_mask->polygons.empty() && contains(own_mask->method_keys, parameter.name)))
    return "only the file can set how its mask hides";
  if (stage.stage.timing.own_clock && !stage.is_junction() &&
      contains(names_of(clock_parameters()), parameter.name))
    return "only the file can have a stage of one source keep its own time";
  if (keeps_places(stage, parameter.name))
    return stage.type->gives == Gives::events ? "" : lock_before_masks(on_disk, stage.name);
  for (const StageSpec& mask : on_disk.stages) {
    if (mask.name == stage.name || !hides_something(on_disk, mask.name)) continue;
    if (on_disk.upstream_of(mask.name).contains(stage.name) || joins_around(on_disk, stage, mask))
      return fmt::format("only the file can change what could move, spread or show what '{}' hides",
                         mask.name);
  }
  return "";
}

Graph with_changes(const PipelineSpec& pipeline, const std::string& changes) {
  if (!nlohmann::json::accept(changes)) throw UsageError(kChangeOrigin, "the body is not JSON");
  const Node request = parse_option_value(changes, kChangeOrigin);
  request.require(Node::Kind::mapping, R"(an object such as {"levels": {"gamma": 2}})");
  const Graph& on_disk = *pipeline.on_disk;
  Graph graph = *pipeline.graph;
  for (const Node& change : request.items) {
    change.require(Node::Kind::mapping, "an object of keys and values");
    if (find_named(on_disk.sources, change.name) != nullptr) {
      change_source(on_disk, change, graph);
    } else if (find_named(on_disk.stages, change.name) != nullptr) {
      change_stage(on_disk, change, pipeline.file.parent_path(), graph);
    } else if (find_named(on_disk.outputs, change.name) != nullptr) {
      throw Forbidden(kChangeOrigin, "only the file can set an output's keys");
    } else {
      throw UsageError(
          kChangeOrigin,
          fmt::format("no source or stage is named '{}'; {}", change.name,
                      suggest(change.name, names_of(on_disk.sources, on_disk.stages))));
    }
  }
  return graph;
}

void add_to_mask(const PipelineSpec& pipeline, const std::string& name, const Polygons& polygons,
                 Graph& graph) {
  Polygons all = mask_polygons(graph, name);
  const std::size_t before = all.size();
  for (const Rows& polygon : polygons) {
    if (std::ranges::find(all, polygon) == all.end()) all.push_back(polygon);
  }
  if (all.size() == before) return;
  Node key = parse_option_value(nlohmann::json(all).dump(), kChangeOrigin);
  key.name = mask_key(graph, name);
  const StageSpec* stage = find_named(graph.stages, name);
  Node entry = stage != nullptr ? stage->entry : Node{};
  put_key(entry, key.name, &key);
  if (stage == nullptr) return graph.set_privacy(name, read_privacy(entry));
  graph.set_keys(entry, pipeline.file.parent_path());
}

std::vector<std::string> differences(const Graph& before, const Graph& after) {
  std::vector<std::string> found;
  for (const SourceSpec& source : after.sources) {
    if (source.privacy != find_named(before.sources, source.name)->privacy)
      found.push_back(fmt::format("{}.privacy: {}", source.name, describe(source.privacy)));
  }
  for (const StageSpec& stage : after.stages) {
    for (const Parameter& parameter : stage.type->parameters) {
      const std::optional value = stage.arguments.value(parameter.name);
      if (value == find_named(before.stages, stage.name)->arguments.value(parameter.name)) continue;
      found.push_back(fmt::format("{}.{}: {}", stage.name, parameter.name,
                                  value ? describe(parameter, *value) : "left out"));
    }
  }
  return found;
}

}  // namespace edgepipe
