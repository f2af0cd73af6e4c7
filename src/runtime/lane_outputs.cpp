#include "runtime/lane_outputs.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "outputs/encoding/broadcast.hpp"
#include "outputs/output_link.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kQueuedFrames = 4;
constexpr std::size_t kQueuedResults = 64;  ///< They are small, and events come in bursts.

OutputContext context_for(const OutputSpec& spec, const LaneContext& lane) {
  const Timeline& timeline = *lane.timeline;
  const auto video = spec.is_copy() ? SoundTracks::Beside::packets : SoundTracks::Beside::frames;
  return {.label = spec.label,
          .live = timeline.is_live(),
          .file = spec.is_whole_file() ? lane.options.files->find(spec.path) : nullptr,
          .irreplaceable = timeline.is_irreplaceable,
          .is_recording = spec.file == FileUse::continuous,
          .overwrite = lane.options.overwrite,
          .sound = spec.holds_sound() ? timeline.sound : std::nullopt,
          .tags = timeline.tags,
          .retries = lane.options.keeps_running,
          .comes_to_an_end = !timeline.is_endless,
          .on_early_deletion =
              [bus = lane.bus, name = spec.name](const Deletion& deletion, const FrameTime& time) {
                bus->publish({name, time,
                              Event{.kind = Event::Kind::deleted,
                                    .date = date_of(time.received),
                                    .deletion = deletion}});
              },
          .pipeline = lane.pipeline,
          .camera_sound = spec.has_camera_sound ? timeline.camera_sound->track(video) : nullptr,
          .is_copy = spec.is_copy(),
          .take_picture = lane.take_picture};
}

/// Behind a link if it `may_not_wait`. One that is alone in a run may: the source drops for it.
template <typename Sink>
std::shared_ptr<Sink> open_sink(const Opener<Sink>& open, const OutputContext& context,
                                bool may_not_wait, std::size_t capacity) {
  if (!context.live || !may_not_wait) return open(context);
  return std::make_shared<OutputLink<Sink>>(
      context.label, [open, context] { return open(context); }, context.retries, capacity);
}

}  // namespace

LaneOutputs::LaneOutputs(std::shared_ptr<const Graph> graph, const LaneContext& lane,
                         const LinkedInputs& readers, const LaneOutputs* before)
    : graph_(std::move(graph)),
      timeline_(lane.timeline),
      pace_(!timeline_->is_live() && graph_->steady_rate_of(lane.name) ? Pace::steady
                                                                       : timeline_->pace) {
  const std::vector<const OutputSpec*> specs = graph_->outputs_of(lane.name);
  const auto takers = graph_->links_from(lane.name);
  const bool has_company = lane.options.keeps_running || specs.size() + takers.size() > 1;
  for (const OutputSpec* spec : specs) {
    const Open* old = before != nullptr ? find_named(before->outputs_, spec->name) : nullptr;
    Open& output = outputs_.emplace_back(
        old != nullptr && spec->continues(*old->spec) ? *old : open(*spec, lane, has_company));
    output.spec = spec;
    if (spec->is_copy()) {
      output.broadcast = timeline_->packets->broadcast();
    } else if (output.packets) {
      join_encoder(output, lane, has_company, before);
    }
    if (const std::optional stage = spec->when()) {
      // A camera's packets have a timeline of their own.
      output.activity->set_timelines(graph_->timeline_of(*stage),
                                     spec->is_copy() ? "" : graph_->timeline_of(spec->input));
    }
  }
  for (const auto& [picture, stage] : takers) {
    // Any other is waiting for a restart.
    if (readers.contains(stage->name)) add_link(picture, readers.at(stage->name), before);
  }
  const StageSpec* first = find_named(graph_->stages, lane.name);
  is_sampled_ = first != nullptr && first->picture != lane.name;
  starts_clips_ = graph_->starts_clips(lane.name);
}

void LaneOutputs::add_link(const std::string& picture, const std::shared_ptr<LinkedInput>& reader,
                           const LaneOutputs* before) {
  for (const FrameLink& old : before != nullptr ? before->links_ : std::vector<FrameLink>{}) {
    if (old.picture == picture && old.reader == reader) return links_.push_back(old);
  }
  links_.push_back({picture, reader, reader->connect(picture, pace_)});
}

LaneOutputs::Open LaneOutputs::open(const OutputSpec& spec, const LaneContext& lane,
                                    bool has_company) {
  OutputContext context = context_for(spec, lane);
  Open open{spec.name, &spec};
  if (const TakesFrames* frames = spec.frames()) {
    open.output = open.frames =
        open_sink(frames->open, context, has_company && !spec.never_waits, kQueuedFrames);
  } else if (const TakesResults* results = spec.results()) {
    const bool may_not_wait = (has_company || spec.takes_events()) && !spec.never_waits;
    open.output = open.results = open_sink(results->open, context, may_not_wait, kQueuedResults);
  } else {
    if (spec.when()) open.activity = context.activity = std::make_shared<ResultLink>(context.live);
    open.packets = open_packet_link(spec.packets()->open, context);
    open.output = {open.packets, &open.packets->output()};
  }
  return open;
}

void LaneOutputs::join_encoder(Open& output, const LaneContext& lane, bool has_company,
                               const LaneOutputs* before) {
  const std::shared_ptr<EncoderNode> left = output.encoder;
  Open& first = *find_named(outputs_, output.spec->encoder);
  if (&first == &output) {
    const Open* old =
        before != nullptr
            ? find_named(before->outputs_, graph_->earlier_encoder(output.name, *before->graph_))
            : nullptr;
    output.encoder =
        old != nullptr ? old->encoder
                       : open_sink<EncoderNode>(open_encoder_node, context_for(*output.spec, lane),
                                                has_company, kQueuedFrames);
    // A new one for each graph, so that no viewer gets a picture of another than its own.
    output.broadcast = std::make_shared<Broadcast>(/*keeps_group=*/false);
    output.encoder_links = std::make_shared<PacketTakers>(1, output.broadcast);
  }
  output.broadcast = first.broadcast;
  output.encoder = first.encoder;
  first.encoder_links->push_back(output.packets);
  if (output.encoder == left) return;
  const OutputStatus had = left ? left->status() : OutputStatus{};
  const OutputStatus has = output.encoder->status();
  output.correction.dropped += had.dropped - has.dropped;
  output.correction.failures += had.failures - has.failures;
}

std::vector<ResultBus::Subscriber> LaneOutputs::subscribers(bool with_outputs) const {
  const Duration until = timeline_->length ? *timeline_->length - kTimeRounding : Duration::max();
  std::vector<ResultBus::Subscriber> all;
  for (const Open& open : outputs_) {
    const OutputSpec& spec = *open.spec;
    if (const std::optional stage = spec.when())
      all.push_back({open.activity, *stage, find_named(graph_->stages, *stage)->lane});
    if (open.results && with_outputs)
      all.push_back({open.results,
                     spec.takes_events() ? "" : spec.input,
                     {},
                     spec.hears,
                     spec.event_sources,
                     std::max(until, Duration(1))});
  }
  return all;
}

std::vector<std::shared_ptr<PacketLink>> LaneOutputs::copies() const {
  std::vector<std::shared_ptr<PacketLink>> links;
  for (const Open& open : outputs_) {
    if (open.spec->is_copy()) links.push_back(open.packets);
  }
  return links;
}

std::shared_ptr<Broadcast> LaneOutputs::broadcast_of(const std::string& output) const {
  const Open* open = find_named(outputs_, output);
  return open != nullptr ? open->broadcast : nullptr;
}

Canvas LaneOutputs::lend(const PlannedOutput& output, const MediaContext& context) const {
  return find_named(outputs_, output.name)->frames->lend(output.picture.format, context);
}

void LaneOutputs::write(const ActivePlan& active, std::vector<Frame> pictures,
                        bool is_first) const {
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    const Open& open = *find_named(outputs_, active.plan.outputs[i].name);
    Frame& picture = pictures[i];
    if (FrameTime& time = picture.time; pace_ == Pace::steady) {
      const Duration end = timeline_->video_length->up_to(time.start + time.duration);
      if (end > time.start) time.duration = end - time.start;
    }
    if (open.encoder) {
      open.encoder->write({std::move(picture), active.encoders.at(open.name), open.encoder_links});
    } else if (is_first || !open.spec->is_still()) {
      open.frames->write(picture);
    }
  }
}

void LaneOutputs::hand_on(const Plan& plan, const FinishedFrame& frame) const {
  for (const FrameLink& link : links_)
    link.reader->write(link.ticket,
                       frame.links[find_named(plan.links, link.picture) - plan.links.data()]);
}

bool LaneOutputs::has_enough(bool is_past) const {
  const auto wants_frames = [](const FrameLink& link) { return link.reader->wants_frames(); };
  if (is_sampled_ || std::ranges::any_of(links_, wants_frames)) return false;
  if (is_past) return true;
  const auto is_still = [](const Open& open) { return open.spec->is_still(); };
  return !starts_clips_ && !(outputs_.empty() && links_.empty()) &&
         std::ranges::all_of(outputs_, is_still);
}

void LaneOutputs::retire(const LaneOutputs* successor, ClosingOutputs& closing) const {
  const auto goes_on = [&](const auto& held, auto member) {
    return successor != nullptr && std::ranges::count(successor->outputs_, held, member) > 0;
  };
  for (const Open& open : outputs_) {
    const ClosingOutputs::Entry entry{
        goes_on(open.output, &Open::output) ? nullptr : open.output,
        goes_on(open.encoder, &Open::encoder) ? nullptr : open.encoder,
        open.spec->takes_events() && timeline_->is_live()};
    if (entry.output || entry.encoder) closing.entries.push_back(entry);
  }
  for (const FrameLink& link : links_) {
    if (successor == nullptr || std::ranges::count(successor->links_, link) == 0)
      closing.links.push_back(link);
  }
}

void LaneOutputs::abort_result_links() const {
  for (const Open& open : outputs_) {
    if (open.activity) open.activity->abort();
  }
}

std::vector<LaneStatus::Destination> LaneOutputs::status(const Plan* plan,
                                                         const VideoFormat& input) const {
  std::vector<LaneStatus::Destination> all;
  for (const Open& open : outputs_) {
    OutputStatus status = open.output->status();
    if (open.encoder) {
      const OutputStatus encoder = open.encoder->status();
      status.codec = encoder.codec;
      status.dropped += encoder.dropped + open.correction.dropped;
      status.failures += encoder.failures + open.correction.failures;
      if (status.error.empty()) status.error = encoder.error;
      if (open.spec->encoder == open.name) status.cpu_copied_bytes += encoder.cpu_copied_bytes;
    }
    if (open.spec->is_copy()) timeline_->packets->describe_copy(status);
    all.push_back(
        {open.name, open.spec->label, status, open.spec->is_copy() ? input : VideoFormat{}});
    if (plan == nullptr || open.spec->is_copy()) continue;
    if (const PlannedOutput* planned =
            find_named(plan->outputs, open.encoder ? open.spec->encoder : open.name)) {
      all.back().format = planned->picture.format;
      all.back().in_surface = planned->in_surface;
    } else {
      const PlannedStage* stage = find_named(plan->stages, open.spec->input);
      all.back().format = stage != nullptr ? stage->picture.format : plan->staged_format;
    }
  }
  return all;
}

}  // namespace edgepipe
