#include "runtime/follower.hpp"

#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "base/text.hpp"

namespace edgepipe {
namespace {

/// What repeated rounding to nanoseconds may add up to.
constexpr std::chrono::microseconds kGridError{200};

/// Even a single picture gives one frame.
Duration until_end(Duration end) { return std::max<Duration>(end - kTimeRounding, kTimeRounding); }

}  // namespace

template <typename Change>
void Follower::update(const Change& change) {
  const std::scoped_lock lock(mutex_);
  change();
  changed_.notify_all();
}

void Follower::change(const Graph& graph, const StageSpec& stage) {
  Taking taking{stage.figures, stage.stage.timing.window.value_or(Timing::Window{}).before,
                graph.delay_of(stage),
                graph.detector_of(stage).stage.timing.most_per_second.has_value()};
  if (!stage.takes_from.empty()) taking.stages.push_back(stage.takes_from);
  if (stage.stage.measure) taking.stages.push_back(stage.name);
  std::vector<ResultBus::Subscriber> subscribers;
  subscribers.reserve(taking.stages.size());
  for (const std::string& name : taking.stages)
    subscribers.push_back({results_, name,
                           name == stage.name ? graph.lane_of(stage.inputs.front())
                                              : find_named(graph.stages, name)->lane});
  bus_->subscribe(this, subscribers);
  update([&] {
    taking_ = taking;
    is_early_ = stage.early_links.contains(stage.links.front().name);
    const Timing& timing = stage.stage.timing;
    if (timing.most_per_second != most_per_second_ || timing.steady_rate != steady_rate_)
      next_due_ = std::min(next_due_, latest_start_ + kTimeRounding);
    most_per_second_ = timing.most_per_second;
    steady_rate_ = timing.steady_rate;
    needs_last_frame_ = std::ranges::any_of(graph.stages, [&](const StageSpec& other) {
      return other.stage.timing.window && other.takes_from == stage.name;
    });
  });
}

Follower::Ticket Follower::connect(const std::string& picture, Pace pace) {
  const std::scoped_lock lock(mutex_);
  pace_ = pace;
  picture_ = picture;
  frames_.clear();
  passed_by_.reset();
  return ++ticket_;
}

bool Follower::sample(FrameTime& time) {
  if (!most_per_second_) return true;
  if (time.start < next_due_) return false;
  const double turn = std::floor(to_seconds(time.start + kTimeRounding) * *most_per_second_);
  next_due_ = std::max<Duration>(from_seconds((turn + 1) / *most_per_second_) - kTimeRounding,
                                 time.start + Duration(1));
  time.duration =
      std::max(next_due_ - time.start, pace_ == Pace::steady ? time.duration : Duration{});
  return true;
}

/// A file's frame is shown until the next begins. A camera's is not kept waiting for that.
std::optional<Frame> Follower::at_steady_rate(const Frame& frame, double rate) {
  constexpr std::chrono::seconds kLongestRepeated{1};
  if (live_) {
    const Duration until = frame.time.start + kTimeRounding;
    // No picture is made up for the time that a camera was away.
    if (until - next_due_ > kLongestRepeated + frame.time.duration)
      next_due_ = std::max(next_due_, until - from_seconds(1 / rate));
    return repeated_until(frame, until, rate);
  }
  if (pace_ == Pace::steady)
    return repeated_until(frame, until_end(frame.time.start + frame.time.duration), rate);
  const std::optional shown = std::exchange(passed_by_, frame);
  return shown ? repeated_until(*shown, frame.time.start - kTimeRounding, rate) : std::nullopt;
}

/// It stands for all the frames that are due before that time, and lasts as long as they do.
std::optional<Frame> Follower::repeated_until(Frame frame, Duration until, double rate) {
  const auto first_from = [&](Duration time) {
    return std::ceil(to_seconds(time - kGridError) * rate);
  };
  const double first = first_from(next_due_);
  if (first_from(until) <= first) return std::nullopt;
  next_due_ = from_seconds(first_from(until) / rate);
  frame.time.index = static_cast<std::int64_t>(first);
  frame.time.start = from_seconds(first / rate);
  frame.time.duration = next_due_ - frame.time.start;
  return frame;
}

void Follower::add_last_frames(double rate) {
  if (!passed_by_ || interrupted_) return;
  const Duration end = passed_by_->time.start + passed_by_->time.duration;
  if (std::optional last = repeated_until(*passed_by_, until_end(end), rate))
    frames_.push_back(std::move(*last));
}

/// Takes the first of the frames that the oldest stands for.
Frame Follower::pop_frame() {
  Frame frame = std::move(frames_.front());
  frames_.pop_front();
  const Duration period = steady_rate_ ? from_seconds(1 / *steady_rate_) : frame.time.duration;
  if (frame.time.duration <= period + kGridError) return frame;
  FrameTime& rest = frames_.emplace_front(frame).time;
  rest.index += 1;
  rest.start += period;
  rest.duration -= period;
  frame.time.duration = period;
  return frame;
}

bool Follower::is_full() const {
  // A stage that is slow had better work on the newest.
  if (most_per_second_) return !frames_.empty();
  // The results that the oldest waits for may be those of a frame or two past its window.
  const std::size_t spare = taking_.after > Duration{} ? 3 : 2;
  if (frames_.size() < spare) return false;
  const FrameTime& oldest = frames_.front().time;
  const FrameTime& late = frames_[frames_.size() - spare].time;
  return (live_ ? late.received - oldest.received : late.start - oldest.start) >= taking_.after;
}

/// It lasts no time, by which other stages know its results.
void Follower::add_extra_look() {
  if (!passed_by_ || interrupted_) return;
  frames_.emplace_back(*passed_by_).time.duration = {};
  changed_.notify_all();
}

std::optional<Frame> Follower::sampled(Frame frame) {
  const bool follows_gap =
      !live_ && passed_by_ && most_per_second_ &&
      to_seconds(frame.time.start - passed_by_->time.start) * *most_per_second_ > 1;
  if (follows_gap) add_extra_look();
  passed_by_.reset();
  if (sample(frame.time)) return frame;
  if (needs_last_frame_) passed_by_ = frame;
  return std::nullopt;
}

void Follower::write(Ticket link, const Frame& frame) {
  std::unique_lock lock(mutex_);
  if (link != ticket_) return;
  latest_start_ = frame.time.start;
  std::optional taken = steady_rate_ ? at_steady_rate(frame, *steady_rate_) : sampled(frame);
  if (!taken) return;
  changed_.wait(lock, [&] {
    return live_ || interrupted_ || has_ended_ || !is_full() || (is_early_ && waits_for_results_);
  });
  if (interrupted_ || has_ended_) return;
  for (; live_ && is_full(); frames_.pop_front()) ++dropped_;
  frames_.push_back(std::move(*taken));
  changed_.notify_all();
}

bool Follower::wants_frames() const {
  const std::scoped_lock lock(mutex_);
  return !interrupted_;
}

void Follower::end(Ticket link) {
  update([&] {
    if (link != ticket_) return;
    has_ended_ = true;
    steady_rate_ ? add_last_frames(*steady_rate_) : add_extra_look();
    passed_by_.reset();
  });
}

void Follower::abort(Ticket link) {
  update([&] {
    if (link == ticket_) has_ended_ = is_done_ = true;
  });
}

void Follower::wait_until_done() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_done_ || !has_ended_; });
}

SourceStatus Follower::status() const {
  const std::scoped_lock lock(mutex_);
  return {.state = SourceState::up, .counts = {dropped_}};
}

void Follower::interrupt() {
  update([this] {
    interrupted_ = true;
    frames_.clear();
    passed_by_.reset();
  });
  results_->abort();
}

void Follower::note_done() {
  update([this] { is_done_ = true; });
}

/// Whether the oldest frame would repeat a slower rate's last for longer than the video goes on.
bool Follower::is_past_end(std::unique_lock<std::mutex>& lock) const {
  const FrameTime oldest = frames_.front().time;
  if (pace_ != Pace::steady || !steady_rate_ || oldest.index == 0) return false;
  lock.unlock();
  const bool goes_on = length_->goes_past(oldest.start);
  lock.lock();
  return !goes_on;
}

/// A live frame waits for its window's results by the clock, and then goes on with what has come.
bool Follower::wait_for_frame(std::unique_lock<std::mutex>& lock) {
  while (true) {
    changed_.wait(lock, [this] { return interrupted_ || has_ended_ || !frames_.empty(); });
    if (frames_.empty()) return false;
    if (live_) {
      const Clock::time_point due = frames_.front().time.received + taking_.after;
      if (Clock::now() >= due) return true;
      changed_.wait_until(lock, due);
    } else if (is_past_end(lock)) {
      frames_.clear();
      changed_.notify_all();
    } else {
      return !frames_.empty();  // It may have been interrupted meanwhile.
    }
  }
}

std::optional<LaneFrame> Follower::read() {
  std::unique_lock lock(mutex_);
  if (!wait_for_frame(lock)) return std::nullopt;
  Frame frame = pop_frame();
  latest_link_ = {picture_, frame.masks};
  const Taking taking = taking_;
  waits_for_results_ = true;
  changed_.notify_all();
  lock.unlock();

  take_results(frame.time, taking);
  update([this] { waits_for_results_ = false; });
  const InputFormat format{frame.format, false, live_, {part_of(latest_link_.name, frame)}};
  return LaneFrame{std::move(frame), format, known_};
}

void Follower::take_results(const FrameTime& time, const Taking& taking) {
  if (!taking.stages.empty()) {
    FrameTime until = time;
    until.start += taking.after;
    for (Result& result : results_->take_until(until)) {
      // Without a window, whether an extra look has come yet would depend on the threads' speed.
      if (taking.after > Duration{} || !taking.has_extra_looks || result.time.duration > Duration{})
        known_.push_back(std::move(result));
    }
  }
  // By stage, the times of its last two up to this frame. A window has both, however old.
  std::map<std::string, std::array<Duration, 2>> latest;
  for (const Result& result : known_) {
    std::array<Duration, 2>& times = latest[result.name];
    if (result.time.start <= time.start) times = {result.time.start, times[0]};
  }
  std::erase_if(known_, [&](const Result& result) {
    const Duration kept = latest[result.name].at(taking.after > Duration{} ? 1 : 0);
    return !contains(taking.stages, result.name) ||
           result.time.start < std::min(kept, time.start - taking.before);
  });
}

bool Follower::suits(const Graph& graph, const std::string& lane) const {
  const StageSpec& stage = *find_named(graph.stages, lane);
  const auto is_taken = [&](const Result& result) {
    return result.name == stage.takes_from || contains(stage.figures, result.name) ||
           (result.name == lane && stage.stage.measure);
  };
  return stage.links.front() == latest_link_ && std::ranges::all_of(known_, is_taken);
}

}  // namespace edgepipe
