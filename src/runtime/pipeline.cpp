#include "runtime/pipeline.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "graph/dry_plan.hpp"
#include "graph/shown_picture.hpp"
#include "runtime/follower.hpp"

namespace edgepipe {
namespace {

/// An output that is stuck never ends, and must not keep its pipeline down.
constexpr Duration kEndingPatience = std::chrono::seconds(15);

constexpr std::chrono::milliseconds kCheckInterval{50};
constexpr std::chrono::milliseconds kBetweenLooksAtOutputs{500};  // A failure shows for longer.

bool is_needed(const Graph& graph, const std::string& lane) {
  return find_named(graph.sources, lane) == nullptr || !graph.outputs_of(lane).empty() ||
         !graph.links_from(lane).empty() || graph.starts_clips(lane);
}

/// To users, the lanes of a timeline are one.
void add_follower(LaneStatus& first, LaneStatus follower) {
  for (LaneStatus::Destination& output : follower.outputs)
    output.status.dropped += follower.source.counts.dropped;
  Measurements& measured = first.measured;
  measured.gpu_copied_bytes += follower.measured.gpu_copied_bytes;
  measured.cpu_copied_bytes += follower.measured.cpu_copied_bytes;
  measured.stages = joined(std::move(measured.stages), follower.measured.stages);
  measured.other_steps = joined(std::move(measured.other_steps), follower.measured.other_steps);
  first.outputs = joined(std::move(first.outputs), follower.outputs);
  first.fixed_results = joined(std::move(first.fixed_results), follower.fixed_results);
  first.passes += follower.passes;
}

}  // namespace

Pipeline::Pipeline(PipelineSpec spec, PipelineOptions options, const std::stop_token& give_up)
    : name_(spec.name), options_(std::move(options)), spec_(std::move(spec)) {
  follow(spec_, {}, give_up);
}

Pipeline::~Pipeline() {
  abort();
  // A lane that fails aborts the others, so none may be gone before all have ended.
  for (const Member& member : members_) {
    while (!member.lane->wait_until(Clock::now() + std::chrono::hours(1))) continue;
  }
}

const Pipeline::Member* Pipeline::member_for(const Graph& graph, const std::string& lane) const {
  const Member* member = find_named(members_, lane);
  if (member == nullptr || member->first != graph.timeline_of(lane)) return nullptr;
  const bool has_source = find_named(graph.sources, member->first) != nullptr;
  return (member->timeline->camera != nullptr) == has_source ? member : nullptr;
}

Pipeline::Prepared Pipeline::prepare(const PipelineSpec& spec) const {
  Prepared prepared;
  Plans plans;
  for (const std::string& lane : spec.graph->lanes()) {
    const Member* member = member_for(*spec.graph, lane);
    if (member == nullptr) continue;
    if (member->timeline->camera &&
        !find_named(spec_.graph->sources, member->first)
             ->connects_like(*find_named(spec.graph->sources, member->first)))
      continue;
    const std::shared_ptr<ActivePlan> active = prepared[lane] = member->lane->prepare(spec.graph);
    if (active) plans[lane] = {active, &active->plan};
  }
  dry_plans(*spec.graph, options_.memory, plans);
  return prepared;
}

void Pipeline::adopt(const PipelineSpec& spec, Prepared prepared) {
  if (restart_at_) restart_at_ = Clock::now();
  follow(spec, std::move(prepared));
}

Pipeline::Member Pipeline::new_member(const Graph& graph, const std::string& lane,
                                      const Timelines& timelines,
                                      const std::stop_token& give_up) const {
  Member member{lane, graph.timeline_of(lane), {}, {}, {}};
  if (member.first != lane) {
    member.timeline = timelines.at(member.first);
    member.linked = std::make_shared<Follower>(*member.timeline, bus_);
  } else {
    Timeline timeline;
    if (const StageSpec* junction = find_named(graph.stages, lane)) {
      timeline = junction_timeline(graph, *junction, timelines);
    } else if (options_.keeps_running) {
      MediaContext context = options_.context;
      context.log_prefix = fmt::format("{}/{}: ", name_, lane);
      timeline = lasting_source(*find_named(graph.sources, lane), context);
    } else {
      timeline = opened_source(graph, *find_named(graph.sources, lane), options_.context, give_up);
    }
    timeline.host_stages = std::make_shared<HostStages>(bus_, timeline.is_live());
    member.linked = std::dynamic_pointer_cast<LinkedInput>(timeline.input);
    member.timeline = std::make_shared<Timeline>(std::move(timeline));
  }
  LaneContext context{lane, name_, options_, member.timeline, bus_, pictures_.taker()};
  if (!options_.keeps_running) context.on_failure = [this] { abort(); };
  member.lane = std::make_shared<Lane>(std::move(context),
                                       member.linked ? member.linked : member.timeline->input);
  return member;
}

void Pipeline::follow(const PipelineSpec& spec, Prepared prepared, const std::stop_token& give_up) {
  if (!spec.blocked.empty()) return block(spec);
  const Graph& graph = *spec.graph;
  std::vector<Member> members;
  std::vector<std::shared_ptr<Lane>> new_lanes;
  Timelines timelines;
  LinkedInputs readers;
  for (const std::string& lane : graph.lanes()) {
    const Member* running = member_for(graph, lane);
    if (running == nullptr && (restart_at_ || (!options_.keeps_running && !is_needed(graph, lane))))
      continue;
    const Member& member = members.emplace_back(
        running != nullptr ? *running : new_member(graph, lane, timelines, give_up));
    timelines[member.first] = member.timeline;
    if (member.linked) readers[lane] = member.linked;
    if (running != nullptr) continue;
    prepared[lane] = member.lane->prepare(spec.graph);
    new_lanes.push_back(member.lane);
  }
  share_sound(graph, timelines);
  bus_->follow(spec.graph);
  // First, so that no new output or link gets the result of a stage that has gone.
  for (const auto& [first, timeline] : timelines) timeline->host_stages->follow(graph, first);
  for (const auto& [lane, reader] : readers) reader->change(graph, *find_named(graph.stages, lane));
  for (const Member& member : members) {
    if (!member.linked && member.timeline->camera)
      member.timeline->camera->change(*find_named(graph.sources, member.name));
    member.lane->adopt(spec.graph, std::move(prepared[member.name]), readers);
  }
  set_members(std::move(members));
  {
    const std::scoped_lock lock(mutex_);
    spec_ = spec;
  }
  for (const std::shared_ptr<Lane>& lane : new_lanes) lane->start();
}

void Pipeline::block(const PipelineSpec& spec) {
  log::error(fmt::format("pipeline '{}' shows no picture: {}", name_, spec.blocked));
  restart_at_.reset();
  set_members({});
  const std::scoped_lock lock(mutex_);
  spec_ = spec;
  error_.clear();
}

/// Those that are left out are stopped.
void Pipeline::set_members(std::vector<Member> members) {
  for (const Member& old : members_) {
    if (std::ranges::find(members, old.lane, &Member::lane) != members.end()) continue;
    old.lane->stop();
    ending_.push_back(old.lane);
  }
  const std::scoped_lock lock(mutex_);
  members_.swap(members);
}

void Pipeline::supervise() {
  std::erase_if(ending_, [](const std::shared_ptr<Lane>& lane) { return lane->has_ended(); });
  for (const Member& member : members_) {
    try {
      member.lane->clear_up();
      member.lane->check();
    } catch (const std::exception& error) {
      std::vector<Member> survivors = members_;
      std::erase_if(survivors, [&](const Member& other) {
        return !member.timeline->camera || other.timeline == member.timeline;
      });
      const std::string place = survivors.empty() ? "" : member.name + ": ";
      return fail(place + error.what(), std::move(survivors));
    }
  }
  if (is_due(next_look_at_outputs_, kBetweenLooksAtOutputs)) {
    for (const Result& event : output_events_.changes_in(status().lanes)) bus_->publish(event);
  }
  try {
    restart_if_due();
  } catch (const std::exception& error) {
    fail(error.what(), {});
  }
}

void Pipeline::restart_if_due() {
  const Duration patience = ending_.empty() ? Duration{} : kEndingPatience;
  if (!restart_at_ || Clock::now() < *restart_at_ + patience) return;
  restart_at_.reset();
  started_at_ = Clock::now();
  follow(spec_, {});
  const std::scoped_lock lock(mutex_);
  error_.clear();
  ++restarts_;
}

void Pipeline::fail(const std::string& cause, std::vector<Member> survivors) {
  const Duration lasted = Clock::now() - started_at_;
  if (std::exchange(last_logged_, cause) != cause || lasted > std::chrono::minutes(1)) {
    log::error(fmt::format("pipeline '{}' failed, and restarts: {}", name_, cause));
  }
  restart_at_ = Clock::now() + backoff_.after(lasted);
  {
    const std::scoped_lock lock(mutex_);
    error_ = cause;
  }
  set_members(std::move(survivors));
}

bool Pipeline::close() {
  restart_at_.reset();
  set_members({});
  supervise();
  return ending_.empty();
}

bool Pipeline::wait_until(Clock::time_point deadline) const {
  const auto writes = [this](const Member& member) {
    const auto wants_more = [&](const OutputSpec* output) {
      return !output->is_still() || !member.lane->has_delivered();
    };
    return !member.lane->wait_until({}) &&
           std::ranges::any_of(spec_.graph->outputs_of(member.name), wants_more);
  };
  do {
    const bool is_anything_written = std::ranges::any_of(members_, writes);
    for (const Member& member : members_) member.lane->stop_if_unwanted(is_anything_written);
    const Clock::time_point until = std::min(deadline, Clock::now() + kCheckInterval);
    const auto has_ended = [&](const Member& member) { return member.lane->wait_until(until); };
    if (std::ranges::all_of(members_, has_ended)) return true;
  } while (Clock::now() < deadline);
  return false;
}

void Pipeline::stop() const {
  for (const Member& member : members_) member.lane->stop();
}

void Pipeline::abort() const {
  for (const Member& member : members_) member.lane->abort();
}

void Pipeline::check() const {
  for (const Member& member : members_) member.lane->check();
}

PipelineStatus Pipeline::status() const {
  const std::scoped_lock lock(mutex_);
  const bool is_blocked = !spec_.blocked.empty();
  PipelineStatus status{name_, is_blocked ? spec_.blocked : error_, restarts_, {}, is_blocked};
  status.events = bus_->event_counts();
  status.active_stages = bus_->active_stages();
  for (const StageSpec& spec : spec_.graph->stages) {
    const std::shared_ptr<const Alarm>& alarm = spec.stage.alarm;
    if (spec.type->gives != Gives::objects && !alarm) continue;
    const auto& provider = spec.stage.provider;
    status.stages.push_back({spec.name, provider ? std::optional(provider()) : std::nullopt,
                             alarm ? alarm->cause() : bus_->alarm_of(spec.name)});
  }
  for (const Member& member : members_) {
    if (LaneStatus* first = find_named(status.lanes, member.first)) {
      add_follower(*first, member.lane->status());
    } else {
      status.lanes.push_back(member.lane->status());
    }
  }
  return status;
}

PipelineSpec Pipeline::spec() const {
  const std::scoped_lock lock(mutex_);
  return spec_;
}

std::optional<std::shared_future<Frame>> Pipeline::snapshot(const std::string& picture) const {
  const std::scoped_lock lock(mutex_);
  const Graph& graph = *spec_.graph;
  if (!contains(names_of(graph.sources, graph.stages), picture)) return std::nullopt;
  const Member* member = find_named(members_, graph.lane_of(picture));
  const bool is_up =
      member != nullptr && member->timeline->input->status().state == SourceState::up;
  if (!is_up) return std::shared_future<Frame>();
  const SourceSpec* source = find_named(graph.sources, picture);
  return source != nullptr && !source->is_decoded
             ? member->timeline->packets->snapshot()
             : member->lane->snapshot(graph.picture_of(picture));
}

std::shared_future<Frame> Pipeline::picture_of(const std::string& camera) const {
  return snapshot(shown_picture(spec(), camera)).value_or(std::shared_future<Frame>());
}

std::shared_ptr<Broadcast> Pipeline::broadcast_of(const Graph& graph,
                                                  const OutputSpec& output) const {
  const std::scoped_lock lock(mutex_);
  const Member* member = find_named(members_, graph.lane_of(output.input));
  return member != nullptr ? member->lane->broadcast_of(graph, output.name) : nullptr;
}

}  // namespace edgepipe
