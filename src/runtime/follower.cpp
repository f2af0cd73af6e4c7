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
  std::vector<ResultBus::Subscriber> subscribers;
  if (const StageSpec* giver = find_named(graph.stages, stage.takes_from))
    subscribers.push_back({results_, giver->name, giver->lane});
  bus_->subscribe(this, subscribers);
  update([&] {
    takes_from_ = stage.takes_from;
    most_per_second_ = stage.stage.timing.most_per_second;
  });
}

Follower::Ticket Follower::connect(const std::string& picture, Pace /*pace*/) {
  const std::scoped_lock lock(mutex_);
  picture_ = picture;
  frames_.clear();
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

void Follower::write(Ticket link, const Frame& frame) {
  std::unique_lock lock(mutex_);
  FrameTime time = frame.time;
  if (link != ticket_ || !sample(time)) return;
  // A stage that is slow had better work on the newest.
  const std::size_t most = most_per_second_ ? 1 : 2;
  changed_.wait(lock, [&] { return live_ || interrupted_ || has_ended_ || frames_.size() < most; });
  if (interrupted_ || has_ended_) return;
  for (; frames_.size() >= most; frames_.pop_front()) ++dropped_;
  frames_.emplace_back(frame).time = time;
  changed_.notify_all();
}

bool Follower::wants_frames() const {
  const std::scoped_lock lock(mutex_);
  return !interrupted_ && !most_per_second_;  // Its results alone are no reason to go on.
}

void Follower::end(Ticket link) {
  update([&] { has_ended_ = has_ended_ || link == ticket_; });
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
  });
  results_->abort();
}

void Follower::note_done() {
  update([this] { is_done_ = true; });
}

std::optional<LaneFrame> Follower::read() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return interrupted_ || has_ended_ || !frames_.empty(); });
  if (frames_.empty()) return std::nullopt;
  Frame frame = std::move(frames_.front());
  frames_.pop_front();
  latest_link_ = {picture_, frame.masks};
  const std::string takes_from = takes_from_;
  changed_.notify_all();
  lock.unlock();

  if (!takes_from.empty()) {
    for (Result& result : results_->take_until(frame.time)) latest_result_ = std::move(result);
  }
  if (latest_result_ && latest_result_->name != takes_from) latest_result_.reset();
  const InputFormat format{frame.format, false, live_, {part_of(latest_link_.name, frame)}};
  return LaneFrame{std::move(frame), format, latest_result_};
}

bool Follower::suits(const Graph& graph, const std::string& lane) const {
  const StageSpec& stage = *find_named(graph.stages, lane);
  return stage.links.front() == latest_link_ &&
         (!latest_result_ || latest_result_->name == stage.takes_from);
}

}  // namespace edgepipe
