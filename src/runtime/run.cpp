#include "runtime/run.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

RunFiles open_files(const Graph& graph, const RunOptions& options) {
  RunFiles::Paths read{options.pipeline_file};
  for (const SourceSpec& source : graph.sources) {
    if (source.is_file()) check_input_file(source);
    if (!source.is_pipe()) read = joined(std::move(read), source.files());
  }
  for (const StageSpec& stage : graph.stages) read = joined(std::move(read), stage.files());
  RunFiles::Paths written{options.report, options.trace};
  for (const OutputSpec& output : graph.outputs) {
    if (output.is_whole_file()) written.push_back(output.path);
    if (output.file == FileUse::sequence) check_sequence(output.path, read, options.overwrite);
  }
  return {written, read, options.overwrite};
}

void add_source_to(Report& report, const LaneStatus& lane) {
  report.frames_in += lane.frames_in();
  report.sources.push_back({lane.name, lane.uri, lane.source.decoder, lane.source.format,
                            lane.source_in_nvmm(), lane.frames_in(),
                            lane.source.counts.dropped + lane.source.counts.damaged,
                            lane.source.in_cuda_memory});
  if (!lane.source.damage.empty()) report.damage.push_back(lane.source.damage);
  if (lane.source.shortfall.empty()) return;
  log::warning(lane.source.shortfall);
  report.shortfalls.push_back(lane.source.shortfall);
}

void add_to(Report& report, const LaneStatus& lane) {
  if (!lane.outputs.empty()) report.frames_out += lane.measured.frames_delivered;
  report.frames_dropped += lane.source.counts.dropped;
  report.cpu_copied_bytes += lane.cpu_copied_bytes();
  report.gpu_copied_bytes += lane.measured.gpu_copied_bytes;
  report.passes += lane.passes;
  report.geometry = joined(std::move(report.geometry), lane.fixed_results);
  for (const auto& [name, uri, status, format, in_surface] : lane.outputs) {
    if (!status.loss.empty()) report.losses.push_back(status.loss);
    report.outputs.push_back({name, uri, status.codec, format, in_surface, status.frames,
                              status.dropped, false, status.sound, status.clips, status.files});
  }
  report.stages = joined(std::move(report.stages), lane.measured.stages);
  for (const TimeReport& step : lane.measured.other_steps) {
    TimeReport* sum = find_named(report.other_steps, step.name);
    if (sum == nullptr) sum = &report.other_steps.emplace_back(TimeReport{step.name});
    sum->frames += step.frames;
    sum->total += step.total;
  }
}

void add_findings_to(Report& report, const Graph& graph, const Pipeline& pipeline,
                     EventCounts counts) {
  for (const StageSpec& stage : graph.stages) {
    if (stage.type->gives == Gives::objects)
      report.objects.push_back(pipeline.object_totals(stage.name));
    if (stage.type->gives != Gives::events) continue;
    const auto crossings = [&](bool is_forward) {
      return counts[{stage.name, Event::Kind::cross, Crossing{is_forward, 0, 0}.direction()}];
    };
    const bool is_line = stage.stage.figure && !stage.stage.figure->line.empty();
    report.events.push_back(
        is_line ? EventTotals{stage.name, crossings(true) + crossings(false), crossings(true)}
                : EventTotals{stage.name, counts[{stage.name, Event::Kind::start, ""}]});
  }
}

}  // namespace

Run::Run(Graph graph, RunOptions options)
    : graph_(std::make_shared<Graph>(std::move(graph))),
      options_(std::move(options)),
      files_(open_files(*graph_, options_)) {
  if (PendingFile* file = files_.find(options_.trace)) trace_.emplace(*file);
}

void Run::start(std::shared_ptr<Device> device, const std::stop_token& give_up) {
  device_ = std::move(device);
  if (!device_->is_gpu()) graph_->refuse_gpu_stages();
  PipelineOptions options(*device_, options_.memory, options_.nvmm, options_.frames_in_flight);
  options.timed = trace_ || !options_.report.empty();
  options.trace = trace_ ? &*trace_ : nullptr;
  options.files = &files_;
  options.overwrite = options_.overwrite;
  options.context.on_fallback = [this](const std::string& reason) {
    const std::scoped_lock lock(fallbacks_mutex_);
    if (contains(fallbacks_, reason)) return;
    if (options_.logs_fallbacks) log::note(reason);
    fallbacks_.push_back(reason);
  };
  report_.device_name = device_->name();
  report_.memory = options.memory;
  report_.frames_in_flight = options.context.frames_in_flight;

  pipeline_ = std::make_unique<Pipeline>(PipelineSpec{{}, {}, {}, graph_}, options, give_up);
  started_ = Clock::now();
}

bool Run::is_endless() const {
  return std::ranges::all_of(pipeline_->status().lanes, &LaneStatus::is_endless);
}

Progress Run::progress() const {
  Progress all{0, 1.0};
  for (const LaneStatus& lane : pipeline_->status().lanes) {
    if (!lane.outputs.empty()) all.frames += lane.measured.frames_delivered;
    if (!lane.is_source) continue;
    std::optional<double> share;
    if (lane.duration && lane.duration->count() > 0)
      share = to_seconds(lane.measured.position) / to_seconds(*lane.duration);
    all.share = std::min(all.share, share);  // An unknown share is less than any other.
  }
  return all;
}

Report Run::finish(const BeforePublishing& before_publishing) {
  while (!wait_for(std::chrono::hours(1))) continue;
  pipeline_->check();
  report_.elapsed = Clock::now() - started_;
  const PipelineStatus status = pipeline_->status();
  for (const auto& [name, provider, alarm] : status.stages) {
    if (provider) report_.providers[name] = *provider;
  }
  add_findings_to(report_, *graph_, *pipeline_, status.events);
  for (const LaneStatus& lane : status.lanes) {
    if (lane.is_source) add_source_to(report_, lane);
    add_to(report_, lane);
    // An endless source has no end to be stopped before.
    report_.interrupted = report_.interrupted || (lane.was_cut_short && !lane.is_endless);
  }
  {
    const std::scoped_lock lock(fallbacks_mutex_);
    report_.fallbacks = fallbacks_;
  }
  report_.damage = joined(std::move(report_.damage), report_.losses);
  if (trace_) trace_->finish();
  if (PendingFile* file = files_.find(options_.report)) file->write(to_json(report_));
  if (before_publishing) before_publishing(report_, files_);
  files_.publish();
  return report_;
}

}  // namespace edgepipe
