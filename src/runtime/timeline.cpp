#include "runtime/timeline.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "runtime/junction.hpp"
#include "sources/excerpt.hpp"

namespace edgepipe {
namespace {

/// Sources start one by one. Sixteen at once waited for each other's allocations in the driver, and
/// lost ten frames each. No turn is booked ahead, so a source that is removed holds nobody up.
Duration take_turn() {
  constexpr std::chrono::milliseconds kApart{100};
  static std::mutex mutex;
  static Clock::time_point next_turn;
  const std::scoped_lock lock(mutex);
  if (is_due(next_turn, kApart)) return {};
  return std::max(next_turn - Clock::now(), Duration(1));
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
                    output->label));
  }
}

void warn_of_silent_outputs(const Graph& graph, const SourceSpec& source) {
  for (const OutputSpec& output : graph.outputs) {
    const bool gets_it = output.holds_sound() && graph.sound_of(output.input) == source.name;
    if (!output.is_video || gets_it || !graph.sources_of(output.input).contains(source.name))
      continue;
    log::warning(
        fmt::format("'{}': its sound is not copied to '{}'", source.label(), output.label));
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
  for (const std::string& source : graph.sources_of(stage))
    longest = std::max(longest,
                       find_named(graph.sources, source)->first_frame_timeout().value_or(longest));
  return longest;
}

/// Those of the junctions that a timeline feeds.
std::set<std::optional<Duration>> junction_lengths(const Graph& graph,
                                                   const std::string& timeline) {
  std::set<std::optional<Duration>> lengths;
  for (const StageSpec& stage : graph.stages) {
    for (const LinkSpec& link : stage.links) {
      if (stage.is_junction() && graph.timeline_of(link.name) == timeline)
        lengths.insert(longest_duration(graph, stage.name));
    }
  }
  return lengths;
}

bool goes_on_for_junctions(const Graph& graph, const std::string& timeline) {
  return junction_lengths(graph, timeline) == std::set{longest_duration(graph, timeline)};
}

}  // namespace

Timeline lasting_source(const SourceSpec& spec, MediaContext context) {
  const auto packets = std::make_shared<SourcePackets>(context);
  context.tap = packets;
  const auto camera = std::make_shared<LiveSource>(spec, context, take_turn);
  return {input_from(camera), camera, packets};
}

Timeline opened_source(const Graph& graph, const SourceSpec& spec, MediaContext context,
                       const std::stop_token& give_up) {
  std::vector<const OutputSpec*> outputs;
  for (const OutputSpec& output : graph.outputs) {
    if (graph.timeline_of(output.input) == spec.name) outputs.push_back(&output);
  }
  Timeline timeline{.packets = std::make_shared<SourcePackets>(context)};
  context.tap = timeline.packets;
  std::unique_ptr<Source> whole;
  // A junction marks a dead camera, so there is no need to wait for it.
  if (spec.is_camera() && outputs.empty() && !junction_lengths(graph, spec.name).empty()) {
    whole = std::make_unique<LiveSource>(spec, context);
  } else {
    whole = open_source(spec, context, give_up);
    if (!whole->is_live()) timeline.pace = Pace::timed;
    if (spec.is_copied && spec.is_described() && !whole->is_live())
      throw UsageError(spec.origin,
                       "only a live gst:// source can be copied; name the file itself");
    timeline.is_irreplaceable =
        spec.is_camera() || (spec.is_described() && whole->is_live() && !spec.is_paced());
    timeline.is_endless = timeline.is_irreplaceable || spec.is_endless();
    warn_of_stills(*whole, outputs);
    if (whole->status().sound_tracks > 0) warn_of_silent_outputs(graph, spec);
    if (timeline.is_endless) whole = std::make_unique<LiveSource>(spec, context, std::move(whole));
  }
  timeline.goes_on = timeline.is_live() && goes_on_for_junctions(graph, spec.name);
  if (timeline.goes_on) timeline.length = spec.duration();

  const std::shared_ptr<Source> source = excerpt_of(std::move(whole), spec, timeline.goes_on);
  const SourceStatus status = source->status();
  timeline.input = input_from(source);
  timeline.tags = status.tags;
  if (status.sound_tracks > 0) {
    timeline.sound = {spec.path, status.sound_tracks, spec.start() > Duration{}, spec.duration(),
                      [source] { return source->status().reached_end; }};
  }
  return timeline;
}

Timeline junction_timeline(const Graph& graph, const StageSpec& stage, const Timelines& earlier) {
  Timeline timeline{.pace = Pace::steady, .is_endless = false, .is_irreplaceable = false};
  VideoLength::Inputs files;
  for (const LinkSpec& link : stage.links) {
    const auto found = earlier.find(graph.timeline_of(link.name));
    const Timeline input = found != earlier.end() ? *found->second : Timeline{};
    if (&link == &stage.links.front() && stage.speed() == 1) timeline.sound = input.sound;
    if (input.is_live()) {
      timeline.pace = Pace::live;
    } else {
      files.push_back(input.video_length);
    }
    timeline.is_endless = timeline.is_endless || input.is_endless;
    timeline.is_irreplaceable = timeline.is_irreplaceable || input.is_irreplaceable;
  }
  if (timeline.is_live()) timeline.length = longest_duration(graph, stage.name);
  timeline.goes_on = goes_on_for_junctions(graph, stage.name);
  timeline.video_length = std::make_shared<VideoLength>(files, stage.speed());
  // A camera that never comes up never ends either.
  timeline.input = std::make_shared<Junction>(
      files, timeline.length ? std::optional(*timeline.length + longest_start(graph, stage.name))
                             : std::nullopt);
  if (timeline.length) timeline.length = from_seconds(to_seconds(*timeline.length) / stage.speed());
  return timeline;
}

void share_sound(const Graph& graph, const Timelines& timelines) {
  for (const auto& [name, timeline] : timelines) {
    std::vector<std::shared_ptr<const SoundTracks>> junctions;
    for (const auto& [other, hearing] : timelines) {
      if (other != name && graph.sound_of(other) == name)
        junctions.push_back(hearing->camera_sound);
    }
    timeline->camera_sound->share_with(std::move(junctions));
  }
}

}  // namespace edgepipe
