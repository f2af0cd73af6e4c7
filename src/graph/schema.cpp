#include "graph/schema.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "graph/service_file.hpp"

namespace edgepipe {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kDialect = "http://json-schema.org/draft-07/schema#";

Json any_text() { return {{"type", {"string", "number", "boolean"}}}; }

Json list_of(Json items, int fewest, int most) {
  return {{"type", "array"}, {"items", std::move(items)}, {"minItems", fewest}, {"maxItems", most}};
}

/// Text is taken too, if it names a variable. A pattern says nothing of values of other types.
Json or_variable(Json schema) {
  schema["type"] = Json::array({schema["type"], "string"});
  schema["pattern"] = R"(\$\{)";
  return schema;
}

Json or_text_like(const std::vector<std::string>& names, const std::string& pattern) {
  return {{"anyOf", {{{"enum", names}}, {{"type", "string"}, {"pattern", pattern}}}}};
}

template <typename TextualType>
Json schema_of(const TextualType& /*type*/) {
  return any_text();
}

Json schema_of(const Flag& /*type*/) { return or_variable({{"type", "boolean"}}); }
Json schema_of(const Choice& type) { return or_text_like(type.names, R"(\$\{)"); }
Json schema_of(const NamedValues& /*type*/) { return {{"type", "object"}}; }

Json schema_of(const NameList& /*type*/) {
  return {{"anyOf", {list_of(any_text(), 1, NameList::kMaxNames), any_text()}}};
}

Json schema_of(const Number& type) {
  return or_variable({{"type", "number"}, {"minimum", type.min}, {"maximum", type.max}});
}

Json schema_of(const Integer& type) {
  Json schema = or_variable({{"type", "integer"}, {"minimum", type.min}, {"maximum", type.max}});
  if (type.odd) schema["not"] = {{"type", "integer"}, {"multipleOf", 2}};
  return schema;
}

Json schema_of(const Quantity& type) {
  return {{"type", "string"},
          {"pattern", R"(\$\{|^[0-9.]+ *()" + join(names_of(type.units), "|") + ")$"}};
}

Json schema_of(const Color& /*type*/) {
  std::vector<std::string> names;
  for (const auto& [name, rgb] : Color::by_name()) names.push_back(name);
  return or_text_like(names, R"(\$\{|^(#[0-9a-fA-F]{6}|grey)$)");
}

Json schema_of(const Grid& type) {
  return list_of(list_of(schema_of(type.entry), 1, type.max_side), 1, type.max_side);
}

Json schema_of(const Tuples& type) {
  return list_of(list_of(schema_of(type.entry), type.length, type.length), type.count.min,
                 type.count.max);
}

Json schema_of(const Outlines& /*type*/) {
  return list_of(schema_of(Tuples{{}, {3, Outlines::kMaxPoints}, 2, {0, 1}}), 0,
                 Outlines::kMaxPolygons);
}

Json described(const std::string& description, const Json& schema) {
  Json whole{{"description", description}};
  whole.update(schema);
  return whole;
}

/// A name may be declared more than once, for several kinds of source or output.
Json schema_of_key(const std::string& name, const std::vector<Parameter>& parameters) {
  std::vector<Json> forms;
  for (const Parameter& parameter : parameters) {
    if (parameter.name != name) continue;
    const Json form = std::visit([](const auto& type) { return schema_of(type); }, parameter.type);
    if (std::ranges::find(forms, form) == forms.end()) forms.push_back(form);
  }
  return described(find_named(parameters, name)->help,
                   forms.size() == 1 ? forms[0] : Json{{"anyOf", forms}});
}

Json mapping_of(const std::vector<Parameter>& parameters, Json other_keys = Json::object()) {
  Json schema{
      {"type", "object"}, {"additionalProperties", false}, {"properties", std::move(other_keys)}};
  for (const Parameter& parameter : parameters) {
    schema["properties"][parameter.name] = schema_of_key(parameter.name, parameters);
    if (parameter.required) schema["required"].push_back(parameter.name);
  }
  return schema;
}

Json named_entries(const Json& entry) {
  return {{"type", {"object", "null"}}, {"additionalProperties", entry}};
}

Json stage_schema() {
  Json schema{{"type", "object"}, {"required", {"type"}}};
  Json& keys = schema["properties"];
  keys["name"] = described("Its type, if left out.", any_text());
  keys["input"] = described("The sources or stages that it reads; the stage above, if left out.",
                            {{"type", {"string", "number", "array"}}});
  for (const StageType& type : stage_types())
    keys["type"]["oneOf"].push_back({{"const", type.name}, {"description", type.summary}});
  for (const StageType& type : stage_types()) {
    schema["allOf"].push_back(
        {{"if", {{"properties", {{"type", {{"const", type.name}}}}}, {"required", {"type"}}}},
         {"then", mapping_of(type.parameters, {{"type", true}, {"name", true}, {"input", true}})}});
  }
  return schema;
}

std::string schema_text(const std::string& title, const Json& schema) {
  Json whole{{"$schema", kDialect}, {"title", title}};
  whole.update(schema);
  return whole.dump(1) + '\n';
}

}  // namespace

std::string pipeline_schema() {
  const auto uri = [](const char* forms) { return described(forms, {{"type", "string"}}); };
  const Json source = mapping_of(
      all_source_parameters(), {{"uri", uri("A path, /dev/videoN, csi://N, rtsp(s)://, http(s)://, "
                                            "rtmp(s)://, srt://, udp://, gst:// or test://")}});
  const Json output = mapping_of(
      all_output_parameters(),
      {{"uri", uri("A path, rtsp://, udp://, mqtt://, shm://, display://, gst:// or null://")},
       {"input", described("A source or stage; the last stage, if left out.", any_text())}});
  return schema_text(
      "An edgepipe pipeline",
      mapping_of({}, {{"sources", named_entries(source)},
                      {"stages", {{"type", {"array", "null"}}, {"items", stage_schema()}}},
                      {"outputs", named_entries(output)}}));
}

std::string service_schema() {
  Json http = mapping_of(http_parameters());
  http["type"] = {"object", "null"};
  Json pipelines = described("A pipeline file for each name.", named_entries(any_text()));
  pipelines["maxProperties"] = kMaxPipelines;
  Json schema = mapping_of(service_parameters(), {{"pipelines", pipelines}, {"http", http}});
  schema["required"] = Json::array({"pipelines"});
  return schema_text("An edgepipe service", schema);
}

}  // namespace edgepipe
