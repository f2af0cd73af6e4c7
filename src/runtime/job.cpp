#include "runtime/job.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "runtime/decoupled_output.hpp"
#include "sources/excerpt.hpp"
#include "sources/live_source.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::milliseconds kCheckInterval{50};

RunFiles open_files(const Graph& graph, const JobOptions& options) {
  RunFiles::Paths read{options.pipeline_file};
  for (const SourceSpec& source : graph.sources) {
    if (source.is_file()) check_input_file(source);
    if (!source.is_pipe()) read = joined(std::move(read), source.files());
  }
  for (const StageSpec& stage : graph.stages) read = joined(std::move(read), stage.files());
  RunFiles::Paths written{options.report, options.trace};
  for (const OutputSpec& output : graph.outputs) {
    if (output.is_whole_file()) written.push_back(output.path);
    if (output.is_sequence) check_sequence(output.path, read, options.overwrite);
  }
  return {written, read, options.overwrite};
}

void warn_of_stills(const Source& source, const std::vector<const OutputSpec*>& outputs) {
  const Fraction rate = source.status().format.frame_rate;
  const std::optional duration = source.duration();
  const bool is_video = duration ? to_seconds(*duration) * stated_or_assumed(rate).value() > 1.5
                                 : rate.numerator != 0 || source.is_live();
  for (const OutputSpec* output : outputs) {
    if (!is_video || !output->is_still()) continue;
    log::warning(
        fmt::format("'{}' holds one picture, so it gets only the first frame; in 'run', a name "
                    "with %05d gets all",
                    output->label()));
  }
}

void warn_of_silent_outputs(const Graph& graph, const SourceSpec& source) {
  for (const OutputSpec& output : graph.outputs) {
    const bool is_video =
        !output.is_picture() && !output.never_waits() && output.kind != OutputKind::jsonl;
    const bool gets_it = output.holds_sound() && graph.head_of(output.input) == source.name;
    if (!is_video || gets_it || !graph.sources_of(output.input).contains(source.name)) continue;
    log::warning(
        fmt::format("'{}': its sound is not copied to '{}'", source.label(), output.label()));
  }
}

/// The longest `duration` of the sources before a stage. Nothing if one has none.
std::optional<Duration> longest_duration(const Graph& graph, const std::string& stage) {
  Duration longest{};
  for (const std::string& source : graph.sources_of(stage)) {
    const std::optional own = find_named(graph.sources, source)->duration();
    if (!own) return std::nullopt;
    longest = std::max(longest, *own);
  }
  return longest;
}

/// How long the slowest source before a stage may take to give a frame.
Duration longest_start(const Graph& graph, const std::string& stage) {
  Duration longest = from_seconds(kUsualFirstFrameSeconds);
  for (const std::string& source : graph.sources_of(stage)) {
    const std::optional own = find_named(graph.sources, source)->first_frame_timeout();
    longest = std::max(longest, own.value_or(Duration{}));
  }
  return longest;
}

/// A junction's time begins once it has waited for dead cameras. So where a live head's junctions
/// last as long as it does, it goes on until they are done; or its tile would freeze.
bool goes_on_for_junctions(const Graph& graph, const std::string& head) {
  std::set<std::optional<Duration>> lengths;
  for (const OutputSpec* output : graph.outputs_of(head)) {
    if (output->is_inlet()) lengths.insert(longest_duration(graph, output->location));
  }
  return lengths.size() == 1 && lengths.contains(longest_duration(graph, head));
}

/// Nothing if it has none to give.
std::optional<SoundSource> sound_of(const SourceSpec* spec, const std::shared_ptr<Source>& source) {
  const int tracks = source->status().sound_tracks;
  if (spec == nullptr || tracks == 0) return std::nullopt;
  return SoundSource{spec->path, tracks, spec->start() > Duration{}, spec->duration(),
                     [source] { return source->status().reached_end; }};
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
  report.facts = joined(std::move(report.facts), lane.facts);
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

}  // namespace

Job::Job(Graph graph, JobOptions options)
    : graph_(std::make_shared<Graph>(std::move(graph))),
      options_(std::move(options)),
      files_(open_files(*graph_, options_)) {
  if (PendingFile* file = files_.find(options_.trace)) trace_.emplace(*file);
}

Job::~Job() {
  abort();
  wait();  // A lane that fails aborts the others, so none may be gone before all have ended.
}

void Job::wait() const {
  while (!wait_for(std::chrono::hours(1))) continue;
}

void Job::start(std::shared_ptr<Device> device, const std::stop_token& give_up) {
  device_ = std::move(device);
  if (!device_->is_gpu()) graph_->refuse_gpu_stages();
  LaneOptions options(*device_, options_.memory, options_.nvmm, options_.frames_in_flight);
  options.timed = trace_ || !options_.report.empty();
  options.trace = trace_ ? &*trace_ : nullptr;
  options.on_failure = [this] { abort(); };
  options.context.on_fallback = [this](const std::string& reason) {
    const std::scoped_lock lock(fallbacks_mutex_);
    if (contains(fallbacks_, reason)) return;
    if (options_.logs_fallbacks) log::note(reason);
    fallbacks_.push_back(reason);
  };
  report_.device_name = device_->name();
  report_.memory = options.memory;
  report_.frames_in_flight = options.context.frames_in_flight;

  junctions_.follow(*graph_);
  std::map<std::string, Flow> flows;
  for (const std::string& head : graph_->heads()) {
    if (junctions_.find(head)) {
      flows[head] = add_junction(head, options, flows);
    } else if (!graph_->outputs_of(head).empty()) {
      flows[head] = add_source(*find_named(graph_->sources, head), options, give_up);
    }
  }
  started_ = Clock::now();
  for (const Member& member : members_) member.lane->start();
}

Job::Flow Job::add_source(const SourceSpec& spec, const LaneOptions& options,
                          const std::stop_token& give_up) {
  const std::vector<const OutputSpec*> outputs = graph_->outputs_of(spec.name);
  const bool goes_on = goes_on_for_junctions(*graph_, spec.name);
  Flow flow{Junction::Pace::live, true, true};
  // A junction marks a dead camera, so there is no need to wait for it.
  if (spec.is_camera() && std::ranges::all_of(outputs, &OutputSpec::is_inlet)) {
    add_lane(spec.name,
             excerpt_of(std::make_unique<LiveSource>(spec, options.context), spec, goes_on), flow,
             options);
    return flow;
  }
  std::unique_ptr<Source> source = open_source(spec, options.context, give_up);
  if (!source->is_live()) flow.pace = Junction::Pace::timed;
  flow.is_irreplaceable =
      spec.is_camera() || (spec.is_described() && source->is_live() && !spec.is_paced());
  flow.is_endless = flow.is_irreplaceable || spec.is_endless();
  warn_of_stills(*source, outputs);
  if (source->status().sound_tracks > 0) warn_of_silent_outputs(*graph_, spec);
  if (flow.is_endless)
    source = std::make_unique<LiveSource>(spec, options.context, std::move(source));
  const bool is_live = flow.pace == Junction::Pace::live;
  add_lane(spec.name, excerpt_of(std::move(source), spec, goes_on && is_live), flow, options);
  return flow;
}

Job::Flow Job::add_junction(const std::string& name, const LaneOptions& options,
                            const std::map<std::string, Flow>& upstream) {
  const std::shared_ptr<Junction> junction = junctions_.find(name);
  Flow flow{junction->is_live() ? Junction::Pace::live : Junction::Pace::steady, false, false};
  for (const std::string& source : graph_->sources_of(name)) {
    flow.is_endless = flow.is_endless || upstream.at(source).is_endless;
    flow.is_irreplaceable = flow.is_irreplaceable || upstream.at(source).is_irreplaceable;
  }
  if (const std::optional length = longest_duration(*graph_, name); length && junction->is_live())
    junction->end_after(*length, longest_start(*graph_, name),
                        goes_on_for_junctions(*graph_, name));
  add_lane(name, junction, flow, options);
  return flow;
}

void Job::add_lane(const std::string& head, std::shared_ptr<Source> source, Flow flow,
                   LaneOptions options) {
  const bool live = flow.pace == Junction::Pace::live;
  // A single output that is slow holds up no other, and the source drops for it.
  const bool decouples = live && graph_->outputs_of(head).size() > 1;
  const std::optional sound = sound_of(find_named(graph_->sources, head), source);
  const FileTags tags = source->status().tags;
  options.open_output =
      [=, this, events = options.events](const OutputSpec& output) -> std::shared_ptr<Output> {
    if (output.is_inlet()) return junctions_.open_inlet(output, flow.pace);
    const OutputSetting setting{.live = live,
                                .file = output.is_whole_file() ? files_.find(output.path) : nullptr,
                                .irreplaceable = flow.is_irreplaceable,
                                .overwrite = options_.overwrite,
                                .sound = output.holds_sound() ? sound : std::nullopt,
                                .tags = tags,
                                .comes_to_an_end = !flow.is_endless,
                                .on_early_deletion = deletions_as_events(events, output.name)};
    const auto open = [target = output.target(), setting] { return open_output(target, setting); };
    if (!decouples || output.never_waits()) return open();
    return std::make_shared<DecoupledOutput>(output.label(), open, DecoupledOutput::OnFailure::end);
  };
  auto lane = std::make_unique<Lane>(head, std::move(source), std::move(options));
  lane->adopt(graph_, lane->prepare(graph_));
  members_.push_back({std::move(lane), flow.is_endless, junctions_.find(head) != nullptr});
}

bool Job::wait_for(std::chrono::milliseconds timeout) const {
  const Clock::time_point deadline = Clock::now() + timeout;
  do {
    for (const Member& member : members_) member.lane->stop_if_unwanted();
    const Clock::time_point until = std::min(deadline, Clock::now() + kCheckInterval);
    const auto has_ended = [&](const Member& member) { return member.lane->wait_until(until); };
    if (std::ranges::all_of(members_, has_ended)) return true;
  } while (Clock::now() < deadline);
  return false;
}

bool Job::is_endless() const { return std::ranges::all_of(members_, &Member::is_endless); }

Progress Job::progress() const {
  Progress all{0, 1.0};
  for (const Member& member : members_) {
    const LaneStatus status = member.lane->status();
    const Measurements& measured = status.measured;
    if (!status.outputs.empty()) all.frames += measured.frames_delivered;
    if (member.is_junction) continue;
    std::optional<double> share;
    if (const auto duration = member.lane->duration(); duration && duration->count() > 0) {
      share = to_seconds(measured.position) / to_seconds(*duration);
    }
    all.share = std::min(all.share, share);  // An unknown share is less than any other.
  }
  return all;
}

void Job::stop() {
  for (const Member& member : members_) member.lane->stop();
}

void Job::abort() {
  for (const Member& member : members_) member.lane->abort();
}

Report Job::finish(const BeforePublishing& before_publishing) {
  wait();
  for (const Member& member : members_) member.lane->check();
  report_.elapsed = Clock::now() - started_;
  for (const auto& [lane, is_endless, is_junction] : members_) {
    if (!is_junction) add_source_to(report_, lane->status());
    add_to(report_, lane->status());
    // An endless source has no end to be stopped before.
    report_.interrupted = report_.interrupted || (lane->was_cut_short() && !is_endless);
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
