#include "runtime/follower.hpp"

#include <cmath>

#include "base/text.hpp"

namespace edgepipe {

template <typename Change>
void Follower::update(const Change& change) {
  const std::scoped_lock lock(mutex_);
  change();
  changed_.notify_all();
}

void Follower::change(const Graph& graph, const StageSpec& stage) {
  Taking taking{stage.figures, stage.stage.timing.window.value_or(Timing::Window{}).before,
                graph.delay_of(stage)};
  if (!stage.takes_from.empty()) taking.stages.push_back(stage.takes_from);
  std::vector<ResultBus::Subscriber> subscribers;
  subscribers.reserve(taking.stages.size());
  for (const std::string& name : taking.stages)
    subscribers.push_back({results_, name, find_named(graph.stages, name)->lane});
  bus_->subscribe(this, subscribers);
  update([&] {
    taking_ = taking;
    most_per_second_ = stage.stage.timing.most_per_second;
    needs_last_frame_ = std::ranges::any_of(graph.stages, [&](const StageSpec& other) {
      return other.stage.timing.window && other.takes_from == stage.name;
    });
  });
}

Follower::Ticket Follower::connect(const std::string& picture, Pace /*pace*/) {
  const std::scoped_lock lock(mutex_);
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
  time.duration = next_due_ - time.start;
  return true;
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

void Follower::write(Ticket link, const Frame& frame) {
  std::unique_lock lock(mutex_);
  FrameTime time = frame.time;
  if (link != ticket_) return;
  passed_by_.reset();
  if (!sample(time)) {
    if (needs_last_frame_) passed_by_ = frame;
    return;
  }
  changed_.wait(lock, [&] { return live_ || interrupted_ || has_ended_ || !is_full(); });
  if (interrupted_ || has_ended_) return;
  for (; is_full(); frames_.pop_front()) ++dropped_;
  frames_.emplace_back(frame).time = time;
  changed_.notify_all();
}

bool Follower::wants_frames() const {
  const std::scoped_lock lock(mutex_);
  return !interrupted_ && !most_per_second_;  // Its results alone are no reason to go on.
}

void Follower::end(Ticket link) {
  update([&] {
    if (link != ticket_) return;
    has_ended_ = true;
    if (passed_by_ && !interrupted_) frames_.push_back(*passed_by_);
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

std::optional<LaneFrame> Follower::read() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return interrupted_ || has_ended_ || !frames_.empty(); });
  // A live frame waits for its window's results by the clock, and then goes on with what has come.
  while (live_ && !frames_.empty() && Clock::now() < frames_.front().time.received + taking_.after)
    changed_.wait_until(lock, frames_.front().time.received + taking_.after);
  if (frames_.empty()) return std::nullopt;
  Frame frame = std::move(frames_.front());
  frames_.pop_front();
  latest_link_ = {picture_, frame.masks};
  const Taking taking = taking_;
  changed_.notify_all();
  lock.unlock();

  take_results(frame.time, taking);
  const InputFormat format{frame.format, false, live_, {part_of(latest_link_.name, frame)}};
  return LaneFrame{std::move(frame), format, known_};
}

void Follower::take_results(const FrameTime& time, const Taking& taking) {
  if (!taking.stages.empty()) {
    FrameTime until = time;
    until.start += taking.after;
    std::ranges::move(results_->take_until(until), std::back_inserter(known_));
  }
  std::map<std::string, Duration> latest;
  for (const Result& result : known_) {
    if (result.time.start <= time.start) latest[result.name] = result.time.start;
  }
  std::erase_if(known_, [&](const Result& result) {
    return !contains(taking.stages, result.name) ||
           result.time.start < std::min(latest[result.name], time.start - taking.before);
  });
}

bool Follower::suits(const Graph& graph, const std::string& lane) const {
  const StageSpec& stage = *find_named(graph.stages, lane);
  const auto is_taken = [&](const Result& result) {
    return result.name == stage.takes_from || contains(stage.figures, result.name);
  };
  return stage.links.front() == latest_link_ && std::ranges::all_of(known_, is_taken);
}

}  // namespace edgepipe
