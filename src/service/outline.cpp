#include "service/outline.hpp"

#include "base/text.hpp"
#include "graph/masks.hpp"
#include "graph/pipeline_text.hpp"
#include "graph/tuning.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe {
namespace {

using Json = nlohmann::ordered_json;

template <typename Type>
Json control_for(const Type& /*type*/) {
  return {{"kind", "text"}};
}

Json control_for(const Flag& /*type*/) { return {{"kind", "flag"}}; }
Json control_for(const Color& /*type*/) { return {{"kind", "color"}, {"names", Color::by_name()}}; }
Json control_for(const Outlines& /*type*/) { return {{"kind", "polygons"}}; }
Json control_for(const Grid& /*type*/) { return {{"kind", "rows"}}; }
Json control_for(const Choice& type) { return {{"kind", "choice"}, {"names", type.names}}; }

Json control_for(const Tuples& type) {
  return {{"kind", type.count.max == 2 && type.length == 2 ? "line" : "rows"}};
}

Json control_for(const Number& type) {
  return {{"kind", "number"}, {"min", type.min}, {"max", type.max}};
}

Json control_for(const Integer& type) {
  return {{"kind", "number"}, {"min", type.min}, {"max", type.max}, {"step", type.odd ? 2 : 1}};
}

Json control_for(const Quantity& type) {
  Json control = control_for(type.range);
  control["unit"] = std::ranges::find(type.units, 1.0, &Quantity::Unit::size)->name;
  return control;
}

template <typename Type>
Json json_of(const Type& value) {
  return value;
}

Json json_of(const Constants& constants) { return describe(constants); }

Json value_json(const StageSpec& stage, const Parameter& parameter) {
  const std::optional value = stage.arguments.value(parameter.name);
  if (!value) return nullptr;
  const Node* key = find_named(stage.entry.items, parameter.name);
  if (key != nullptr && key->pieces().size() > 1 && std::holds_alternative<Text>(parameter.type))
    return key->written;
  return std::visit([](const auto& held) { return json_of(held); }, *value);
}

Json key_entry(const Parameter& parameter, const Json& running, const Json& on_disk) {
  Json entry{{"name", parameter.name}, {"help", parameter.help}};
  entry.update(std::visit([](const auto& type) { return control_for(type); }, parameter.type));
  entry["optional"] = !parameter.fallback && !parameter.required;
  entry["value"] = running;
  entry["filed"] = on_disk;
  return entry;
}

Json source_outline(const SourceSpec& source, const Graph& on_disk) {
  const Polygons fixed = mask_polygons(on_disk, source.name);
  Json privacy = key_entry(privacy_parameter(), source.privacy, fixed);
  privacy["fixed"] = fixed;
  if (const std::string lock = lock_before_masks(on_disk, source.name); !lock.empty())
    privacy["lock"] = lock;
  return {{"name", source.name}, {"uri", source.label()}, {"keys", Json::array({privacy})}};
}

Json stage_outline(const StageSpec& stage, const Graph& on_disk) {
  const StageSpec& original = *find_named(on_disk.stages, stage.name);
  Json keys = Json::array();
  for (const Parameter& parameter : stage.type->parameters) {
    Json key = key_entry(parameter, value_json(stage, parameter), value_json(original, parameter));
    if (const std::string lock = lock_on(on_disk, original, parameter); !lock.empty())
      key["lock"] = lock;
    if (std::holds_alternative<Outlines>(parameter.type))
      key["fixed"] = mask_polygons(on_disk, stage.name);
    keys.push_back(std::move(key));
  }
  return {{"name", stage.name},
          {"type", stage.type->name},
          {"summary", stage.type->summary},
          {"inputs", stage.inputs},
          {"has_objects", !objects_shown_at(on_disk, stage.name).empty()},
          {"keys", std::move(keys)}};
}

}  // namespace

std::string objects_shown_at(const Graph& graph, const std::string& stage) {
  const StageSpec* spec = find_named(graph.stages, stage);
  if (spec == nullptr) return "";
  if (Takes{Gives::objects}.is_met_by(spec->type->gives)) return stage;
  return spec->stage.figure ? spec->takes_from : "";
}

std::string outline_json(const PipelineState& state, const HttpSpec& rules) {
  const PipelineSpec& spec = state.spec;
  const FileState file = file_state(spec);
  Json json{{"file", spec.file.filename().string()},
            {"saved", file.is_saved},
            {"edited", file.is_edited},
            {"allows_changes", rules.allows_changes},
            {"keeps_changes", state.keeps_changes},
            {"last", spec.graph->last_picture}};
  for (const char* list : {"sources", "stages", "outputs", "events", "withheld"})
    json[list] = Json::array();
  for (const std::string& name : names_of(spec.graph->sources, spec.graph->stages)) {
    if (!rules.allows_unmasked && !mask_missing_from(spec, name).empty())
      json["withheld"].push_back(name);
  }
  for (const SourceSpec& source : spec.graph->sources)
    json["sources"].push_back(source_outline(source, *spec.on_disk));
  for (const StageSpec& stage : spec.graph->stages)
    json["stages"].push_back(stage_outline(stage, *spec.on_disk));
  for (const OutputSpec& output : spec.graph->outputs) {
    json["outputs"].push_back(
        {{"name", output.name}, {"uri", output.label}, {"inputs", Json::array({output.input})}});
  }
  for (const Result& event : state.events) json["events"].push_back(json_of(event));
  return json_text(json) + '\n';
}

}  // namespace edgepipe
