#include "service/status.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/version.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string> troubles_of(const PipelineStatus& pipeline) {
  if (!pipeline.error.empty()) return {pipeline.state()};
  std::vector<std::string> troubles;
  for (const LaneStatus& lane : pipeline.lanes) {
    if (lane.source.state != SourceState::up) {
      troubles.push_back(fmt::format("{} is {}", lane.name, name_of(lane.source.state)));
    }
    for (const LaneStatus::Destination& output : lane.outputs) {
      if (!output.status.error.empty()) troubles.push_back(output.name + " is down");
      if (!output.status.alarm.empty()) troubles.push_back(output.name + " has an alarm");
    }
  }
  for (const StageStatus& stage : pipeline.stages) {
    if (stage.provider == "") troubles.push_back(stage.name + " has no model running yet");
    if (!stage.alarm.empty()) troubles.push_back(stage.name + " has an alarm");
  }
  return troubles;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

double mean_latency_ms(const Measurements& measured) {
  return TimeReport{{}, measured.frames_delivered, measured.latencies.total}.mean_milliseconds();
}

Json source_entry(const LaneStatus& lane) {
  const VideoFormat& format = lane.input.format;
  return {{"uri", lane.uri},
          {"state", name_of(lane.source.state)},
          {"error", text_or_null(lane.source.error)},
          {"codec", text_or_null(lane.source.decoder)},
          {"format", format.width > 0 ? Json(describe(format)) : Json()},
          {"width", format.width},
          {"height", format.height},
          {"nvmm", lane.source_in_nvmm()},
          {"fps", std::round(lane.measured.fps * 100) / 100},
          {"mean_latency_ms", mean_latency_ms(lane.measured)},
          {"frames_in", lane.frames_in()},
          {"frames_out", lane.measured.frames_delivered},
          {"frames_dropped", lane.source.counts.dropped},
          {"frames_damaged", lane.source.counts.damaged},
          {"reconnects", lane.source.reconnects},
          {"cpu_copied_bytes", lane.cpu_copied_bytes()},
          {"gpu_copied_bytes", lane.measured.gpu_copied_bytes}};
}

Json output_entry(const LaneStatus::Destination& output) {
  const OutputStatus& status = output.status;
  Json entry{{"uri", output.uri},
             {"state", status.error.empty() ? "up" : "down"},
             {"error", text_or_null(status.error)},
             {"alarm", text_or_null(status.alarm)},
             {"codec", text_or_null(status.codec)},
             {"nvmm", output.in_surface},
             {"frames", status.frames},
             {"frames_dropped", status.dropped},
             {"failures", status.failures}};
  if (status.viewers) entry["viewers"] = *status.viewers;
  if (status.disk_bytes) {
    entry["disk_bytes"] = *status.disk_bytes;
    entry["files_deleted"] = status.files_deleted;
  }
  return entry;
}

Json pipeline_entry(const PipelineStatus& pipeline) {
  Json entry{{"state", pipeline.state()},     {"error", text_or_null(pipeline.error)},
             {"restarts", pipeline.restarts}, {"sources", Json::object()},
             {"stages", Json::object()},      {"outputs", Json::object()}};
  for (const LaneStatus& lane : pipeline.lanes) {
    entry["sources"][lane.name] = source_entry(lane);
    for (const TimeReport& stage : lane.measured.stages) {
      entry["stages"][stage.name] = {{"mean_ms", stage.mean_milliseconds()},
                                     {"frames", stage.frames}};
    }
    for (const auto& output : lane.outputs) entry["outputs"][output.name] = output_entry(output);
  }
  for (const auto& [name, provider, alarm] : pipeline.stages) {
    Json& stage = entry["stages"][name];
    if (stage.is_null()) stage = {{"mean_ms", 0}, {"frames", 0}};
    stage["alarm"] = text_or_null(alarm);
    if (provider) stage["provider"] = text_or_null(*provider);
  }
  return entry;
}

}  // namespace

bool is_healthy(const ServiceStatus& status) {
  return std::ranges::all_of(status.pipelines, [](const PipelineStatus& pipeline) {
    return troubles_of(pipeline).empty();
  });
}

std::string status_line(const ServiceStatus& status) {
  std::vector<std::string> parts;
  for (const PipelineStatus& pipeline : status.pipelines) {
    std::vector<std::string> facts;
    for (const LaneStatus& lane : pipeline.lanes) {
      if (lane.source.state == SourceState::up)
        facts.push_back(fmt::format("{:.1f} fps", lane.measured.fps));
    }
    parts.push_back(pipeline.name + ": " + join(joined(facts, troubles_of(pipeline))));
  }
  if (!status.reloads.error.empty()) parts.emplace_back("the last reload was refused");
  return join(parts, "; ");
}

std::string to_json(const ServiceStatus& status) {
  Json json{{"healthy", is_healthy(status)},
            {"version", version()},
            {"commit", commit()},
            {"device", device_kind(status.memory)},
            {"device_name", status.device_name},
            {"memory", name_of(status.memory)},
            {"uptime_seconds", status.uptime / std::chrono::seconds(1)},
            {"reloads",
             {{"applied", status.reloads.applied},
              {"refused", status.reloads.refused},
              {"error", text_or_null(status.reloads.error)}}},
            {"pipelines", Json::object()}};
  for (const PipelineStatus& pipeline : status.pipelines) {
    json["pipelines"][pipeline.name] = pipeline_entry(pipeline);
  }
  return json_text(json, 2) + '\n';
}

}  // namespace edgepipe
