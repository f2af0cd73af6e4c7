#include "runtime/report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe {
namespace {

using Json = nlohmann::ordered_json;

Json entry(const EndpointReport& endpoint) {
  Json json{{"uri", endpoint.uri},
            {"codec", endpoint.codec},
            {"format", describe(endpoint.format)},
            {"nvmm", endpoint.in_nvmm},
            {"cuda_memory", endpoint.in_cuda_memory},
            {"sound", endpoint.sound.empty() ? Json() : Json(endpoint.sound)},
            {"frames", endpoint.frames},
            {"frames_dropped", endpoint.dropped}};
  if (endpoint.clips) json["clips"] = *endpoint.clips;
  if (const auto& [count, first, last] = endpoint.files; count > 0)
    json["files"] = {{"count", count}, {"first", first.string()}, {"last", last.string()}};
  return json;
}

Json entry(const TimeReport& time) {
  return {{"total_ms", time.milliseconds()}, {"mean_ms", time.mean_milliseconds()}};
}

Json entry(const Result& result) { return fields_of(result.value); }

Json entry(const ObjectTotals& totals) {
  return {{"frames", totals.frames},
          {"frames_with_objects", totals.frames_with_objects},
          {"classes", totals.by_class}};
}

Json entry(const EventTotals& totals) {
  Json json{{"total", totals.total}};
  if (totals.forward)
    json.update({{"forward", *totals.forward}, {"back", totals.total - *totals.forward}});
  return json;
}

template <typename Item>
Json by_name(const std::vector<Item>& items) {
  Json object = Json::object();
  for (const Item& item : items) object[item.name] = entry(item);
  return object;
}

}  // namespace

std::string describe_damage(const Report& report) {
  if (!report.losses.empty()) return join(report.damage, "; ") + "; the rest was written";
  return fmt::format("{}; the {} that could be decoded {} written", join(report.damage, "; "),
                     report.frames_in == 1 ? "picture" : fmt::format("{} frames", report.frames_in),
                     report.frames_in == 1 ? "was" : "were");
}

std::string to_json(const Report& report) {
  const Json json{{"device", device_kind(report.memory)},
                  {"device_name", report.device_name},
                  {"memory", name_of(report.memory)},
                  {"frames_in_flight", report.frames_in_flight},
                  {"frames_in", report.frames_in},
                  {"frames_out", report.frames_out},
                  {"frames_dropped", report.frames_dropped},
                  {"interrupted", report.interrupted},
                  {"seconds", report.elapsed.count()},
                  {"fps", report.fps()},
                  {"cpu_copied_bytes", report.cpu_copied_bytes},
                  {"gpu_copied_bytes", report.gpu_copied_bytes},
                  {"passes", report.passes},
                  {"stages", by_name(report.stages)},
                  {"other_steps", by_name(report.other_steps)},
                  {"geometry", by_name(report.geometry)},
                  {"objects", by_name(report.objects)},
                  {"events", by_name(report.events)},
                  {"providers", report.providers},
                  {"sources", by_name(report.sources)},
                  {"outputs", by_name(report.outputs)},
                  {"fallbacks", report.fallbacks},
                  {"damage", report.damage},
                  {"shortfalls", report.shortfalls}};
  return json_text(json, 2) + '\n';
}

}  // namespace edgepipe
