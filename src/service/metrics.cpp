#include <fmt/core.h>

#include "base/text.hpp"
#include "outputs/result_json.hpp"
#include "service/status.hpp"

namespace edgepipe {
namespace {

using Labels = std::vector<std::string>;

/// Without control characters, JSON's escapes are Prometheus's.
std::string label(const char* name, const std::string& value) {
  return fmt::format("{}={}", name, json_text(printable(value)));
}

/// Gathers samples in any order, and keeps each metric's together.
class Exposition {
 public:
  /// A name that ends in _total is a counter's, and any other a gauge's.
  template <typename Number>
  void add(const std::string& name, const char* help, const Labels& labels, Number value) {
    family(name, name.ends_with("_total") ? "counter" : "gauge", help) += line(name, labels, value);
  }

  void add(const std::string& name, const char* help, const Labels& labels,
           const Latencies& latencies) {
    std::string& text = family(name, "histogram", help);
    std::int64_t count = 0;
    for (std::size_t i = 0; i < latencies.counts.size(); ++i) {
      count += latencies.counts.at(i);
      const bool is_last = i == Latencies::kBounds.size();
      const std::string bound = is_last ? "+Inf" : fmt::format("{}", Latencies::kBounds.at(i));
      text += line(name + "_bucket", joined(labels, {label("le", bound)}), count);
    }
    text += line(name + "_sum", labels, to_seconds(latencies.total));
    text += line(name + "_count", labels, count);
  }

  std::string text() const {
    std::string whole;
    for (const Family& known : families_) whole += known.text;
    return whole;
  }

 private:
  struct Family {
    std::string name;
    std::string text;
  };

  std::string& family(const std::string& name, const char* type, const char* help) {
    if (Family* known = find_named(families_, name)) return known->text;
    families_.push_back({name, fmt::format("# HELP edgepipe_{0} {1}\n# TYPE edgepipe_{0} {2}\n",
                                           name, help, type)});
    return families_.back().text;
  }

  template <typename Number>
  static std::string line(const std::string& name, const Labels& labels, Number value) {
    return fmt::format("edgepipe_{}{} {}\n", name,
                       labels.empty() ? "" : "{" + join(labels, ",") + "}", +value);
  }

  std::vector<Family> families_;
};

void add_output(Exposition& out, const Labels& labels, const OutputStatus& output) {
  out.add("output_up", "Whether the output works.", labels, output.error.empty());
  out.add("output_alarm", "Whether it needs attention.", labels, !output.alarm.empty());
  out.add("output_frames_total", "Frames that it took.", labels, output.frames);
  out.add("output_frames_dropped_total", "Frames that it missed, being slow or down.", labels,
          output.dropped);
  out.add("output_failures_total", "Times that it failed.", labels, output.failures);
  if (output.viewers) out.add("viewers", "Viewers of an RTSP stream.", labels, *output.viewers);
  if (!output.disk_bytes) return;
  out.add("recording_bytes", "The size of a recording's files.", labels, *output.disk_bytes);
  out.add("recording_files_deleted_total", "Its files that were deleted.", labels,
          output.files_deleted);
}

void add_lane(Exposition& out, const std::string& pipeline, const LaneStatus& lane) {
  const Labels labels{pipeline, label("source", lane.name)};
  const Measurements& measured = lane.measured;
  out.add("source_up", "Whether frames are coming.", labels, lane.source.state == SourceState::up);
  out.add("source_fps", "Frames processed each second, as measured.", labels, measured.fps);
  out.add("reconnects_total", "Attempts to open the source after a failure.", labels,
          lane.source.reconnects);
  out.add("frames_in_total", "Frames decoded.", labels, lane.frames_in());
  out.add("frames_out_total", "Frames handed to the outputs.", labels, measured.frames_delivered);
  out.add("frames_dropped_total", "Frames that the stages had no time for.", labels,
          lane.source.counts.dropped);
  out.add("frames_damaged_total", "Pictures that came cut off.", labels,
          lane.source.counts.damaged);
  out.add("latency_seconds", "From a decoded frame to its hand-over.", labels, measured.latencies);
  out.add("cpu_copied_bytes_total", "Pixels that the CPU copied or converted.", labels,
          lane.cpu_copied_bytes());
  out.add("gpu_copied_bytes_total", "Pixels that the GPU copied.", labels,
          measured.gpu_copied_bytes);
  for (const TimeReport& stage : measured.stages) {
    const Labels of_stage{pipeline, label("stage", stage.name)};
    out.add("stage_seconds_total", "Time spent in the stage.", of_stage, to_seconds(stage.total));
    out.add("stage_frames_total", "Frames through the stage.", of_stage, stage.frames);
  }
  for (const LaneStatus::Destination& output : lane.outputs) {
    add_output(out, {pipeline, label("output", output.name)}, output.status);
  }
}

void add_telemetry(Exposition& out, const Telemetry& telemetry) {
  for (const auto& [zone, celsius] : telemetry.celsius) {
    out.add("temperature_celsius", "A thermal zone's temperature.", {label("zone", zone)}, celsius);
  }
  for (const auto& [rail, watts] : telemetry.watts) {
    out.add("power_watts", "The power on a rail.", {label("rail", rail)}, watts);
  }
  if (const auto load = telemetry.gpu_load)
    out.add("gpu_load_ratio", "How busy the GPU is.", {}, *load);
  if (const auto hertz = telemetry.gpu_hertz)
    out.add("gpu_frequency_hertz", "The GPU's clock.", {}, *hertz);
}

}  // namespace

std::string to_metrics(const ServiceStatus& status, const Telemetry& telemetry) {
  Exposition out;
  for (const auto& [result, count] :
       {std::pair{"applied", status.reloads.applied}, {"refused", status.reloads.refused}}) {
    out.add("reloads_total", "Reloads of the service's files.", {label("result", result)}, count);
  }
  for (const PipelineStatus& pipeline : status.pipelines) {
    const std::string name = label("pipeline", pipeline.name);
    out.add("pipeline_up", "Whether the pipeline runs.", {name}, pipeline.error.empty());
    out.add("pipeline_restarts_total", "Times that it was restarted.", {name}, pipeline.restarts);
    for (const LaneStatus& lane : pipeline.lanes) add_lane(out, name, lane);
    for (const StageStatus& stage : pipeline.stages) {
      out.add("stage_alarm", "Whether the detector or mask needs attention.",
              {name, label("stage", stage.name)}, !stage.alarm.empty());
    }
    for (const auto& [key, count] : pipeline.events) {
      const auto& [stage, kind, direction] = key;
      Labels labels{name, label("stage", stage), label("event", std::string(name_of(kind)))};
      if (!direction.empty()) labels.push_back(label("direction", direction));
      out.add("events_total", "Events of a stage, source or output.", labels, count);
    }
  }
  add_telemetry(out, telemetry);
  return out.text();
}

}  // namespace edgepipe
