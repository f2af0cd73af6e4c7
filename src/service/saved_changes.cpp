#include "service/saved_changes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/pending_file.hpp"
#include "base/text.hpp"
#include "graph/copies.hpp"
#include "graph/masks.hpp"
#include "graph/tuning.hpp"
#include "service/state_file.hpp"

namespace edgepipe {
namespace {

using Saved = nlohmann::json;

constexpr int kChangesFormat = 1;
constexpr std::string_view kChangesPrefix = "changes-";

Saved as_written(const Node* node) {
  if (node == nullptr) return nullptr;
  if (node->kind != Node::Kind::list) return node->written;
  Saved list = Saved::array();
  for (const Node& item : node->items) list.push_back(as_written(&item));
  return list;
}

Saved changed_stages(const PipelineSpec& pipeline) {
  Saved stages = Saved::array();
  for (const StageSpec& stage : pipeline.graph->stages) {
    const StageSpec& on_disk = *find_named(pipeline.on_disk->stages, stage.name);
    Saved keys;
    for (const std::string& key : names_of(stage.type->parameters)) {
      if (key == mask_key(*pipeline.graph, stage.name) ||
          stage.arguments.value(key) == on_disk.arguments.value(key))
        continue;
      keys[key] = {{"value", as_written(find_named(stage.entry.items, key))},
                   {"filed", as_written(find_named(on_disk.entry.items, key))}};
    }
    if (!keys.is_null())
      stages.push_back({{"name", stage.name}, {"type", stage.type->name}, {"keys", keys}});
  }
  return stages;
}

/// A key that has been edited in the file since is the file's again.
void restore_stage(const Saved& saved, PipelineSpec& pipeline) {
  const std::string name = saved.at("name");
  const StageSpec* stage = find_named(pipeline.on_disk->stages, name);
  if (stage == nullptr || stage->type->name != saved.at("type").get<std::string>())
    throw UsageError("the file no longer has that stage");
  Saved change = Saved::object();
  for (const auto& [key, values] : saved.at("keys").items()) {
    if (values.at("filed") == as_written(find_named(stage->entry.items, key)))
      change[key] = values.at("value");
  }
  if (change.empty()) return;
  pipeline.graph =
      std::make_shared<const Graph>(with_changes(pipeline, Saved::object({{name, change}}).dump()));
}

std::string whole_path_of(const PipelineSpec& pipeline) {
  return absolute(pipeline.file).lexically_normal();
}

/// The names of the pipelines that have saved changes there.
std::set<std::string> owners_in(const std::filesystem::path& folder, std::error_code& error) {
  std::set<std::string> owners;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string stem = entry.path().stem();
    if (stem.starts_with(kChangesPrefix) && entry.path().extension() == ".json")
      owners.insert(stem.substr(kChangesPrefix.size()));
  }
  return owners;
}

/// Why no pipeline can tell its masks; empty if the folder is as it should be.
std::string fault_of_folder(const ServiceSpec& service) {
  const std::string folder = service.state_folder;
  const bool is_usual = same_file(folder, service.usual_state_folder);
  std::error_code error;
  if (!is_usual && !owners_in(service.usual_state_folder, error).empty()) {
    return fmt::format("changes are left in '{}'; move them to '{}', and reload",
                       service.usual_state_folder.string(), folder);
  }
  owners_in(folder, error);
  if (error != std::errc::no_such_file_or_directory)
    return error ? cannot_read(folder, error.message()) : "";
  // It may be on a disk that is not mounted.
  return is_usual
             ? ""
             : fmt::format("the 'state' folder '{}' is missing; mount or create it, and reload",
                           folder);
}

/// The pipeline that has this file, or else this name.
PipelineSpec* successor_of(const std::string& name, const std::string& file,
                           std::vector<PipelineSpec>& pipelines) {
  PipelineSpec* named = find_named(pipelines, name);
  if (named != nullptr && whole_path_of(*named) == file) return named;
  const auto found = std::ranges::find(pipelines, file, whole_path_of);
  return found != pipelines.end() ? &*found : named;
}

std::string with_way_out(const std::string& fault, const std::filesystem::path& file) {
  return fmt::format("{}; to do without the page's changes, delete '{}' and reload", fault,
                     file.string());
}

}  // namespace

SavedChanges::SavedChanges(ServiceSpec& service)
    : folder_(service.state_folder), on_disk_(service.pipelines) {
  if (folder_.empty()) return;
  const std::string unknown = "its drawn masks are unknown: ";
  std::vector<PipelineSpec>& pipelines = service.pipelines;
  if (const std::string fault = fault_of_folder(service); !fault.empty()) {
    for (PipelineSpec& pipeline : pipelines) pipeline.blocked = unknown + fault;
    return;
  }
  std::error_code ignored;
  const std::set<std::string> owners = owners_in(folder_, ignored);
  for (const std::string& owner : owners) {
    std::string fault;
    try {
      restore(owner, pipelines);
      continue;
    } catch (const Error& error) {
      fault = error.what();
    } catch (const Saved::exception&) {
      fault = cannot_read(file_of(owner).string(), "it is damaged");
    }
    heirs_.erase(owner);
    // If its owner is gone, any that has saved nothing may be that one under a new name.
    const bool is_listed = find_named(pipelines, owner) != nullptr;
    for (PipelineSpec& pipeline : pipelines) {
      if (is_listed ? pipeline.name == owner : !owners.contains(pipeline.name))
        pipeline.blocked = with_way_out(unknown + fault, file_of(owner));
    }
  }
  block_owners_of_blocked_heirs(pipelines);
  for (PipelineSpec& pipeline : pipelines) {
    if (!pipeline.blocked.empty()) pipeline.graph = pipeline.on_disk;
  }
}

/// A file must stay as it is until those that take its masks have saved them.
void SavedChanges::block_owners_of_blocked_heirs(std::vector<PipelineSpec>& pipelines) const {
  for (const auto& [owner, heirs] : heirs_) {
    PipelineSpec* listed = find_named(pipelines, owner);
    for (const std::string& heir : heirs) {
      if (listed != nullptr && listed->blocked.empty())
        listed->blocked = find_named(pipelines, heir)->blocked;
    }
  }
}

std::filesystem::path SavedChanges::file_of(const std::string& pipeline) const {
  return folder_ / fmt::format("{}{}.json", kChangesPrefix, pipeline);
}

void SavedChanges::restore(const std::string& owner, std::vector<PipelineSpec>& pipelines) {
  const Saved saved = read_state(file_of(owner), kChangesFormat).value_or(Saved());
  std::set<std::string>& heirs = heirs_[owner];
  PipelineSpec* successor = successor_of(owner, saved.at("file"), pipelines);
  if (successor != nullptr) {
    heirs.insert(successor->name);
    restore_stages(saved.at("stages"), *successor);
  }
  bool is_all_placed = true;
  for (const DrawnMask& mask : saved.at("masks").get<std::vector<DrawnMask>>()) {
    const std::vector<MaskPlace> places = places_for(mask, successor, pipelines);
    is_all_placed = is_all_placed && !places.empty();
    for (const auto& [pipeline, name] : places) {
      heirs.insert(pipeline->name);
      const std::string lock = lock_by_copy(*pipeline->graph, name);
      if (name.empty() || !lock.empty()) {
        lost_masks_.insert(pipeline->name);
        pipeline->blocked = with_way_out(
            fmt::format("a mask was drawn on '{}' for {}, and has no place in '{}'{}", mask.name,
                        mask.camera, pipeline->file.string(), lock.empty() ? "" : ": " + lock),
            file_of(owner));
        continue;
      }
      Graph graph = *pipeline->graph;
      add_to_mask(*pipeline, name, mask.polygons, graph);
      pipeline->graph = std::make_shared<const Graph>(std::move(graph));
    }
  }
  if (!is_all_placed || heirs.empty()) heirs_.erase(owner);  // Its camera may come back.
}

void SavedChanges::restore_stages(const Saved& stages, PipelineSpec& pipeline) {
  for (const Saved& stage : stages.get<std::vector<Saved>>()) {
    try {
      restore_stage(stage, pipeline);
    } catch (const UsageError& error) {
      dropped_.push_back(fmt::format("pipeline '{}': the page's changes to {} are dropped: {}",
                                     pipeline.name, stage.at("name").dump(), error.what()));
    }
  }
}

void SavedChanges::confirm(const ServiceSpec& service) const {
  for (const std::string& warning : dropped_) log::warning(warning);
  std::vector<const PipelineSpec*> running;
  for (const PipelineSpec& pipeline : service.pipelines) {
    if (!pipeline.blocked.empty()) continue;
    const std::vector<std::string> changes = differences(*pipeline.on_disk, *pipeline.graph);
    // Those that have masks are saved before one that has given its own away.
    running.insert(changes.empty() ? running.end() : running.begin(), &pipeline);
    if (changes.empty()) continue;
    log::note(
        fmt::format("pipeline '{}' keeps from the page: {}", pipeline.name, join(changes, "; ")));
  }
  const auto runs = [&](const std::string& name) {
    return find_named(service.pipelines, name)->blocked.empty();
  };
  try {
    for (const PipelineSpec* pipeline : running) save(*pipeline);
    for (const auto& [owner, heirs] : heirs_) {
      if (find_named(service.pipelines, owner) == nullptr && std::ranges::all_of(heirs, runs))
        write_state(file_of(owner), kChangesFormat, {});
    }
  } catch (const Error& error) {
    log::warning(error.what());  // What was saved before still holds.
  }
}

void SavedChanges::save(const PipelineSpec& pipeline) const {
  if (folder_.empty()) return;
  const Saved saved{{"file", whole_path_of(pipeline)},
                    {"masks", drawn_masks(pipeline, on_disk_)},
                    {"stages", changed_stages(pipeline)}};
  const bool is_empty = saved["masks"].empty() && saved["stages"].empty();
  write_state(file_of(pipeline.name), kChangesFormat, is_empty ? Saved() : saved);
}

}  // namespace edgepipe
