#include "runtime/lane.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/health.hpp"
#include "base/text.hpp"
#include "device/profiler_range.hpp"
#include "graph/costs.hpp"

namespace edgepipe {

Lane::Lane(LaneContext context, std::shared_ptr<LaneInput> input)
    : context_(std::move(context)), input_(std::move(input)), format_(input_->first_format()) {
  if (Trace* trace = context_.options.trace)
    trace_source_ = trace->add_source(context_.name, context_.options.context.frames_in_flight);
}

Lane::~Lane() {
  abort();
  for (const std::shared_future<void>& thread : threads_) thread.wait();
  context_.bus->subscribe(this, {});
  // After a failure, the ends of its events may still be on their way.
  ClosingOutputs outputs = all_outputs();
  std::erase_if(outputs.entries, [](const auto& entry) { return !entry.takes_live_events; });
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
  while (!outputs.close() && Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

Lane::Setup Lane::next() const {
  const std::scoped_lock lock(mutex_);
  return next_;
}

ClosingOutputs Lane::all_outputs() const {
  const std::scoped_lock lock(mutex_);
  ClosingOutputs all = closing_;
  if (next_.outputs) next_.outputs->retire(nullptr, all);
  return all;
}

std::shared_ptr<ActivePlan> Lane::plan(const std::shared_ptr<const Graph>& graph,
                                       const InputFormat& format, const ActivePlan* before) const {
  const PipelineOptions& options = context_.options;
  auto active = std::make_shared<ActivePlan>(graph, context_.name, format, options.memory,
                                             options.context, before);
  const health::MustFinish scope("allocating a plan's memory");
  active->make_executor(options.context.device, {options.context.frames_in_flight, options.timed});
  return active;
}

std::shared_ptr<ActivePlan> Lane::prepare(const std::shared_ptr<const Graph>& graph) const {
  std::unique_lock lock(mutex_);
  std::optional<InputFormat> format = format_;
  const std::shared_ptr<ActivePlan> before = next_.active;
  lock.unlock();
  if (!format || !format->is_decoded) return nullptr;
  const StageSpec* first = find_named(graph->stages, context_.name);
  if (first != nullptr && !first->is_junction())
    format->parts.front().name = first->links.front().name;
  return plan(graph, *format, before.get());
}

void Lane::adopt(const std::shared_ptr<const Graph>& graph, std::shared_ptr<ActivePlan> prepared,
                 const LinkedInputs& readers) {
  const std::shared_ptr<const LaneOutputs> old = next().outputs;
  const auto outputs = std::make_shared<const LaneOutputs>(graph, context_, readers, old.get());
  if (old && old->graph() == graph && old->links() == outputs->links()) return;
  context_.bus->subscribe(this, outputs->subscribers(/*with_outputs=*/true));
  if (packets_ != nullptr) packets_->set_outputs(outputs->copies());

  const std::scoped_lock lock(mutex_);
  next_.outputs = outputs;
  if (prepared) next_.active.swap(prepared);
  if (old) old->retire(outputs.get(), closing_);
}

void Lane::clear_up() {
  const std::scoped_lock lock(mutex_);
  closing_.close();
}

void Lane::start() { threads_ = {spawn(&Lane::feed), spawn(&Lane::deliver)}; }

std::shared_future<void> Lane::spawn(void (Lane::*work)()) {
  return std::async(std::launch::async, [this, work] {
    try {
      (this->*work)();
    } catch (...) {
      if (aborted_.exchange(true)) return;  // It follows from an earlier failure.
      abort();
      context_.on_failure();
      throw;
    }
  });
}

void Lane::feed() {
  input_->watch([this](const SourceChange& change) {
    if (change.time.received < due_to_end_.load())
      timeline_.host_stages->report(context_.name, change);
  });
  const std::optional length = timeline_.is_live() ? input_->duration() : std::nullopt;
  while (std::optional<LaneFrame> next = input_->read()) {
    const FrameTime time = next->frame.time;
    const bool is_past = timeline_.is_past(time);
    if (is_past && !timeline_.goes_on) break;
    if (is_first_) {
      timeline_.video_length->note(time);
      timeline_.camera_sound->follow(SoundTracks::Beside::frames, time);
    }
    if (is_past) note_past_length(time);
    if (packets_ != nullptr) packets_->follow(time);
    if (length && !is_past) due_to_end_ = time.received + *length - time.start;
    if (!feed_frame(std::move(*next), is_past)) break;
  }
  cut_short_ = stopping_.load();
  if (packets_ != nullptr) packets_->finish(!cut_short_ && !aborted_ && !timeline_.is_endless);
  end_feeding();
  input_->close();
}

/// Those that were dropped just before this frame may have been past the length too.
void Lane::note_past_length(const FrameTime& time) {
  if (dropped_within_length_ != kAllDropped) return;
  const Duration beyond = time.start + kTimeRounding - timeline_.length.value_or(time.start);
  const std::int64_t skipped = time.duration > Duration{} ? beyond / time.duration : 0;
  dropped_within_length_ = std::max<std::int64_t>(input_->status().counts.dropped - skipped, 0);
}

/// Returns whether more are wanted.
bool Lane::feed_frame(LaneFrame next, bool is_past) {
  if (!next.format.is_decoded) return count_undecoded(next);
  const std::optional<Setup> setup = setup_for(next.format);
  if (!setup || !is_ready_for_frame(setup->active->plan)) return true;
  if (!switch_to(*setup) || !submit(*setup, std::move(next), is_past)) return false;
  if (!is_past) meter_.count_fed();
  return !setup->outputs->has_enough(is_past);
}

/// Returns false once the lane is aborted.
bool Lane::count_undecoded(const LaneFrame& next) {
  std::unique_lock lock(mutex_);
  format_ = next.format;
  const std::shared_ptr<ActivePlan> unused = std::exchange(next_.active, nullptr);
  const Setup setup = next_;
  lock.unlock();
  if (!switch_to(setup)) return false;
  meter_.count_fed();
  meter_.count_delivered({next.frame.time, {}, {}, {}, 0, {}});
  has_delivered_ = true;
  return true;
}

bool Lane::submit(const Setup& setup, LaneFrame next, bool is_past) {
  const Plan& plan = setup.active->plan;
  // It waits for a slot, and so for the GPU and the delivering thread.
  std::optional<health::MustFinish> scope;
  if (!plan.may_wait()) scope.emplace("processing a frame");
  const auto lend = [&](std::size_t output) {
    return is_past ? Canvas{} : setup.outputs->lend(plan.outputs[output], context_.options.context);
  };
  return setup.active->executor->submit(std::move(next.frame), snapshots_.take(plan, context_.name),
                                        lend, std::move(next.results));
}

bool Lane::is_ready_for_frame(const Plan& plan) const {
  while (!plan.wait_until_ready({})) {
    if (timeline_.is_live() || stopping_ || aborted_) return false;
    plan.wait_until_ready(std::chrono::milliseconds(50));
  }
  return true;
}

/// Nothing if the frame may not go through the present graph.
std::optional<Lane::Setup> Lane::setup_for(const InputFormat& format) {
  std::unique_lock lock(mutex_);
  Setup setup = next_;
  const std::shared_ptr<const Graph> graph = setup.outputs->graph();
  if (!input_->suits(*graph, context_.name)) return std::nullopt;
  // The delivering thread learns of other outputs only with another plan.
  const bool is_spent = setup.active == being_fed_.active && setup != being_fed_;
  if (!setup.active || setup.active->graph != graph || setup.active->input != format || is_spent) {
    lock.unlock();
    setup.active = plan(graph, format, setup.active.get());
    lock.lock();
    if (next_.outputs == setup.outputs) next_.active = setup.active;
  }
  format_ = format;  // Only now, or one that the stages refuse would have a reload refused too.
  return setup;
}

/// Returns false once the lane is aborted.
bool Lane::switch_to(const Setup& setup) {
  std::unique_lock lock(mutex_);
  if (setup == being_fed_) return true;
  const Setup before = std::exchange(being_fed_, setup);
  lock.unlock();
  if (before.active) before.active->executor->close();
  const health::MustFinish scope("processing a frame");
  return setups_.push(setup);
}

void Lane::end_feeding() {
  input_->interrupt();
  if (is_first_) timeline_.video_length->note_end();
  setups_.close();
  const std::scoped_lock lock(mutex_);
  if (being_fed_.active) being_fed_.active->executor->close();
}

void Lane::deliver() {
  try {
    deliver_frames();
  } catch (...) {
    end_results();
    throw;
  }
  end_results();
  if (aborted_) return;

  const ClosingOutputs outputs = all_outputs();
  for (const FrameLink& link : outputs.links) link.reader->end(link.ticket);
  for (const FrameLink& link : outputs.links) link.reader->wait_until_done();
  input_->note_done();
  context_.bus->check(this);
  const std::shared_ptr<const LaneOutputs> last = next().outputs;
  context_.bus->subscribe(this, last->subscribers(/*with_outputs=*/false));
  outputs.finish();
  last->abort_result_links();
}

void Lane::deliver_frames() {
  while (const std::optional<Setup> setup = setups_.pop()) {
    if (!setup->active) {
      meter_.begin({}, context_.options.memory);
      continue;
    }
    meter_.begin(setup->active->plan, context_.options.memory);
    while (std::optional<FinishedFrame> frame = setup->active->executor->collect()) {
      if (aborted_) return;
      deliver_frame(*setup, *frame);
    }
  }
}

/// Its results go first, so that whoever gets its picture can have them.
void Lane::deliver_frame(const Setup& setup, FinishedFrame& frame) {
  const ProfilerRange range("write outputs");
  const Plan& plan = setup.active->plan;
  const bool is_past = timeline_.is_past(frame.time);
  if (is_past && !std::exchange(is_past_length_, true)) timeline_.host_stages->flush(context_.name);
  timeline_.host_stages->process(*setup.active->graph, context_.name, frame.time,
                                 std::move(frame.results));
  // Only a frame that says truly how long it lasts tells that none begins in that time.
  const bool is_steady = setup.outputs->pace() == Pace::steady || setup.outputs->is_sampled();
  const Duration known =
      is_steady ? frame.time.duration - std::chrono::microseconds(1) : Duration{};
  context_.bus->note_complete_until(context_.name, frame.time.start + std::max(known, Duration(1)));
  // Links come before outputs, which may wait for the source, as that may for a link's reader.
  setup.outputs->hand_on(plan, frame);
  if (is_past) return;
  context_.bus->check(this);
  setup.outputs->write(*setup.active, std::move(frame.outputs), !has_delivered_.exchange(true));
  meter_.count_delivered(frame);
  if (Trace* trace = context_.options.trace) trace->add_frame(trace_source_, plan, frame);
}

void Lane::end_results() {
  timeline_.host_stages->flush(context_.name);
  context_.bus->note_complete_until(context_.name, Duration::max());
}

void Lane::stop() {
  stopping_ = true;
  input_->stop();
  timeline_.host_stages->interrupt();
}

void Lane::stop_if_unwanted(bool is_anything_written) {
  const std::shared_ptr<const LaneOutputs> outputs = next().outputs;
  const bool is_past =
      Clock::now() >= due_to_end_.load() && input_->status().state == SourceState::down;
  if (!is_anything_written ||
      ((is_past || outputs->has_only_links()) && outputs->has_enough(is_past)))
    input_->interrupt();
}

void Lane::abort() {
  aborted_ = true;
  end_feeding();
  timeline_.host_stages->interrupt();
  input_->note_done();
  all_outputs().abort();
  if (const std::shared_ptr<const LaneOutputs> outputs = next().outputs)
    outputs->abort_result_links();
}

bool Lane::wait_until(Clock::time_point deadline) const {
  return std::ranges::all_of(threads_, [&](const std::shared_future<void>& thread) {
    return thread.wait_until(deadline) == std::future_status::ready;
  });
}

void Lane::check() const {
  for (const std::shared_future<void>& thread : threads_) {
    if (is_ready(thread)) thread.get();
  }
}

std::shared_ptr<Broadcast> Lane::broadcast_of(const Graph& graph, const std::string& output) const {
  const std::shared_ptr<const LaneOutputs> outputs = next().outputs;
  return outputs->graph().get() == &graph ? outputs->broadcast_of(output) : nullptr;
}

bool Lane::has_ended() const { return wait_until({}) && all_outputs().close(); }

LaneStatus Lane::status() const {
  const std::scoped_lock lock(mutex_);
  const auto& [outputs, active] = next_;
  const Graph& graph = *outputs->graph();
  const Plan* plan = active && active->graph == outputs->graph() ? &active->plan : nullptr;
  const SourceSpec* source = find_named(graph.sources, context_.name);
  return {.name = context_.name,
          .uri = source != nullptr ? source->label()
                                   : find_named(graph.stages, context_.name)->description(),
          .source = input_->status(),
          .input = format_.value_or(InputFormat{}),
          .measured = meter_.read(),
          .outputs = outputs->status(plan, format_.value_or(InputFormat{}).format),
          .duration = input_->duration(),
          .is_source = source != nullptr,
          .is_endless = timeline_.is_endless,
          .was_cut_short = cut_short_,
          .dropped_within_length = dropped_within_length_,
          .passes = plan != nullptr ? costs_of(*plan).passes : 0,
          .fixed_results = plan != nullptr ? plan->fixed_results : std::vector<Result>{}};
}

}  // namespace edgepipe
