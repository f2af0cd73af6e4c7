#include "outputs/result_json.hpp"

#include <cmath>

#include "base/dates.hpp"

namespace edgepipe {
namespace {

using Json = nlohmann::ordered_json;

Json fields(const Object& object) {
  const auto rounded = [](double share) { return std::round(share * 1e4) / 1e4; };
  const auto& [left, top, right, bottom] = object.bounds;
  Json json = Json::object();
  if (object.id != 0) json["id"] = object.id;
  if (!object.label.empty()) json["class"] = object.label;
  json["score"] = rounded(object.score);
  json["box"] = {{"x", rounded(left)},
                 {"y", rounded(top)},
                 {"width", rounded(right - left)},
                 {"height", rounded(bottom - top)}};
  if (const std::optional<Blob>& blob = object.blob) {
    json["area"] = std::round(blob->area * 1e7) / 1e7;
    json["center"] = {{"x", rounded(blob->center_x)}, {"y", rounded(blob->center_y)}};
  }
  if (object.is_predicted) json["predicted"] = true;
  return json;
}

Json fields(const Objects& objects) {
  Json list = Json::array();
  for (const Object& object : objects) list.push_back(fields(object));
  return {{"objects", list}};
}

Json fields(const Failure& failure) {
  return {{"objects", Json::array()}, {"error", failure.cause}};
}

Json fields(const Brightness& brightness) {
  Json json{{"mean", brightness.mean}, {"min", brightness.min}, {"max", brightness.max}};
  for (const auto& [percent, level] : brightness.percentiles)
    json["percentiles"][std::to_string(percent)] = level;
  json["bins"] = brightness.bins;
  return json;
}

Json fields(const Threshold& threshold) { return {{"threshold", threshold.level}}; }
Json fields(const Activity& activity) { return {{"ongoing", activity.is_ongoing}}; }

Json fields(const Placement& placement) {
  return {{"scale_x", placement.scale_x},
          {"scale_y", placement.scale_y},
          {"offset_x", placement.offset_x},
          {"offset_y", placement.offset_y}};
}

Json fields(const Movement& movement) {
  return {{"a", movement.a}, {"b", movement.b}, {"dx", movement.dx}, {"dy", movement.dy}};
}

Json fields(const Projection& projection) {
  const auto& [model, width, height, fx, fy, cx, cy] = projection;
  return {{"model", model}, {"width", width}, {"height", height}, {"fx", fx},
          {"fy", fy},       {"cx", cx},       {"cy", cy}};
}

Json fields(const Event& event) {
  Json json{{"event", name_of(event.kind)}};
  if (event.date) json["date"] = iso_date(*event.date);
  if (!event.pipeline.empty()) json["pipeline"] = event.pipeline;
  if (!event.camera.empty()) json["camera"] = event.camera;
  if (event.object) json.update(fields(*event.object));
  if (const std::optional<Crossing>& crossing = event.crossing) {
    json.update({{"direction", crossing->direction()},
                 {"forward", crossing->forward},
                 {"back", crossing->back},
                 {"total", crossing->forward + crossing->back}});
  }
  if (event.duration) json["duration"] = to_seconds(*event.duration);
  if (!event.error.empty()) json["error"] = event.error;
  if (const std::optional<Deletion>& deletion = event.deletion) {
    json.update({{"file", deletion->file.string()},
                 {"bytes", deletion->bytes},
                 {"cause", name_of(deletion->cause)}});
  }
  return json;
}

}  // namespace

Json fields_of(const ResultValue& value) {
  return std::visit([](const auto& held) { return fields(held); }, value);
}

Json json_of(const Result& result) {
  Json json{{"frame", result.time.index},
            {"time", to_seconds(result.time.start)},
            {"stage", result.name}};
  json.update(fields_of(result.value));
  return json;
}

}  // namespace edgepipe
