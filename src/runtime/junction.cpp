#include "runtime/junction.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kFramesAhead = 3;

}  // namespace

void Junction::Queue::advance_to(Duration time) {
  while (!ahead.empty() &&
         (pace == Pace::live || !showing || ahead.front().time.start <= time + kTimeRounding)) {
    format = ahead.front().format;
    showing = std::move(ahead.front());
    ahead.pop_front();
  }
}

bool Junction::Queue::is_settled(Duration time) const {
  return has_ended || !ahead.empty() || (pace == Pace::steady && !has_run_out(time));
}

bool Junction::Queue::has_run_out(Duration time) const {
  if (!showing) return true;
  const FrameTime& shown = showing->time;
  return time + kTimeRounding >=
         shown.start + std::max<Duration>(shown.duration, 2 * kTimeRounding);
}

/// The least lag is free of the network's jitter. It creeps up, since clocks drift.
void Junction::Queue::note_arrival(const FrameTime& time) {
  constexpr std::chrono::seconds kNewClock{1};
  const Clock::time_point before = std::exchange(arrived, Clock::now());
  const Duration own = arrived.time_since_epoch() - time.stamp;
  lag = own - lag > kNewClock ? own : std::min(own, lag + (arrived - before) / 1000);
}

bool Junction::Queue::is_dead(Clock::time_point now, Duration timeout) const {
  return pace == Pace::live && !has_ended && showing &&
         now - arrived > timeout + showing->time.duration * showing->time.speed;
}

void Junction::change(const Graph& /*graph*/, const StageSpec& stage) {
  const std::scoped_lock lock(mutex_);
  links_ = stage.links;
  early_links_ = stage.early_links;
  std::erase_if(queues_,
                [&](const auto& queue) { return find_named(links_, queue.first) == nullptr; });
  for (const LinkSpec& link : links_) queues_.try_emplace(link.name);
  leader_ = stage.type->has_first_inputs_size ? links_.front().name : "";
  const auto [rate, timeout, speed] = stage.stage.timing.own_clock.value_or(Timing::OwnClock{});
  timeout_ = timeout;
  if (std::exchange(asked_rate_, rate) != rate || speed != speed_) {
    own_since_ = own_time_of(tick_);
    rate_since_ = time_of(std::exchange(tick_, 0));
    speed_ = speed;
    rate_ = wanted_rate();
  }
  changed_.notify_all();
}

Junction::Ticket Junction::connect(const std::string& picture, Pace pace) {
  const std::scoped_lock lock(mutex_);
  Queue& queue = queues_.at(picture);
  queue = {.pace = pace, .ticket = ++tickets_, .format = queue.format};
  return queue.ticket;
}

Junction::Queue* Junction::queue_of(Ticket link) {
  for (auto& [name, queue] : queues_) {
    if (queue.ticket == link && !interrupted_) return &queue;
  }
  return nullptr;
}

bool Junction::has_room(const Queue& queue) const {
  // A pause in the video brings a mask no nearer to the frames that it needs after it.
  constexpr Duration kLongestStep = std::chrono::milliseconds(100);
  if (queue.ahead.size() < kFramesAhead) return true;
  Duration length{};
  for (std::size_t i = 1; i < queue.ahead.size(); ++i)
    length += std::min(queue.ahead[i].time.start - queue.ahead[i - 1].time.start, kLongestStep);
  return std::ranges::any_of(early_links_, [&](const auto& link) {
    return &queues_.at(link.first) == &queue && length < link.second;
  });
}

void Junction::write(Ticket link, const Frame& frame) {
  std::unique_lock lock(mutex_);
  Queue* queue = nullptr;
  changed_.wait(lock, [&] {
    queue = queue_of(link);
    return queue == nullptr || has_room(*queue);
  });
  if (queue == nullptr) return;
  queue->ahead.push_back(frame);
  queue->note_arrival(frame.time);
  queue->advance_to(now_);
  changed_.notify_all();
}

bool Junction::wants_frames() const {
  const std::scoped_lock lock(mutex_);
  return !interrupted_;
}

void Junction::end(Ticket link) {
  const std::scoped_lock lock(mutex_);
  if (Queue* queue = queue_of(link)) {
    queue->ticket = 0;
    queue->has_ended = true;
  }
  changed_.notify_all();
}

/// A camera's lane may start again, so until then the camera is dead and has not ended.
void Junction::abort(Ticket link) {
  std::unique_lock lock(mutex_);
  Queue* queue = queue_of(link);
  if (queue != nullptr && queue->pace == Pace::live) *queue = {.format = queue->format};
  lock.unlock();
  end(link);
}

template <typename Predicate>
bool Junction::every_queue(const Predicate& predicate) const {
  return std::ranges::all_of(queues_, [&](const auto& named) { return predicate(named.second); });
}

bool Junction::has_camera() const {
  return !every_queue([](const Queue& queue) { return queue.pace != Pace::live; });
}

SourceStatus Junction::status() const {
  const std::scoped_lock lock(mutex_);
  return {.state = has_begun_ ? SourceState::up : SourceState::connecting, .counts = {dropped_}};
}

void Junction::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupted_ = true;
  for (auto& [name, queue] : queues_) queue = {queue.pace};
  changed_.notify_all();
}

std::optional<LaneFrame> Junction::read() {
  std::unique_lock lock(mutex_);
  if (!has_begun_) wait_for_first_pictures(lock);
  wait_for_turn(lock);
  if (is_over(lock) || interrupted_) return std::nullopt;
  return gather();
}

bool Junction::is_over(std::unique_lock<std::mutex>& lock) const {
  const auto is_no_running_camera = [](const Queue& queue) {
    return queue.pace != Pace::live || queue.has_ended;
  };
  if (frames_ == 0 || !every_queue(is_no_running_camera)) return false;
  const Duration now = now_;
  lock.unlock();  // The files may have to be read on.
  const bool goes_on = files_.goes_past(now);
  lock.lock();
  return !goes_on;
}

bool Junction::suits(const Graph& graph, const std::string& lane) const {
  return find_named(graph.stages, lane)->links == gathered_;
}

void Junction::wait_for_first_pictures(std::unique_lock<std::mutex>& lock) {
  const auto is_there = [](const Queue& queue) { return queue.showing || queue.has_ended; };
  const auto are_there = [&] { return interrupted_ || every_queue(is_there); };
  const auto can_begin = [&] {
    return interrupted_ || leader_.empty() || is_there(queues_.at(leader_));
  };
  if (patience_ && !changed_.wait_for(lock, *patience_, can_begin))
    throw Error(fmt::format("no picture came from '{}', which sets the size", leader_));
  changed_.wait(lock, can_begin);
  if (has_camera()) {
    changed_.wait_for(lock, timeout_, are_there);
  } else {
    changed_.wait(lock, are_there);
  }
  rate_ = wanted_rate();
  began_ = Clock::now();
  has_begun_ = true;
}

Fraction Junction::wanted_rate() const {
  if (asked_rate_) return as_frame_rate(*asked_rate_);
  Fraction highest{0, 1};
  for (const auto& [name, queue] : queues_) {
    if (queue.format.frame_rate.value() > highest.value()) highest = queue.format.frame_rate;
  }
  return stated_or_assumed(highest);
}

void Junction::wait_for_turn(std::unique_lock<std::mutex>& lock) {
  const bool by_clock = has_camera();
  if (by_clock) {
    for (; began_ + time_of(tick_ + 2) < Clock::now(); ++tick_) ++dropped_;
  }
  own_now_ = own_time_of(tick_);
  now_ = time_of(tick_++);
  for (auto& [name, queue] : queues_) queue.advance_to(now_);
  changed_.notify_all();
  if (by_clock) {
    changed_.wait_until(lock, began_ + now_, [this] { return interrupted_; });
  } else {
    changed_.wait(lock, [this] {
      return interrupted_ ||
             every_queue([this](const Queue& queue) { return queue.is_settled(now_); });
    });
  }
}

Duration Junction::time_of(std::int64_t tick) const {
  return rate_since_ + from_seconds(static_cast<double>(tick) * speed_ / rate_.value());
}

Duration Junction::own_time_of(std::int64_t tick) const {
  return own_since_ + from_seconds(static_cast<double>(tick) / rate_.value());
}

LaneFrame Junction::gather() {
  FrameTime time{frames_++ + dropped_, own_now_, from_seconds(1 / rate_.value()), Clock::now()};
  time.speed = speed_;
  const Queue& first = queues_.at(links_.front().name);
  if (first.showing) time.origin = first.showing->time.origin;
  time.stamp = (began_ + now_).time_since_epoch() - first.lag;
  LaneFrame all{{{.frame_rate = rate_}, {}, time}, {{.frame_rate = rate_}, false, has_camera()}};
  gathered_ = links_;
  for (const auto& [name, masks] : links_) {
    Queue& queue = queues_.at(name);
    if (queue.is_dead(time.received, timeout_) || (queue.showing && queue.showing->masks != masks))
      queue.showing.reset();
    if (queue.showing)
      all.frame.planes = joined(std::move(all.frame.planes), queue.showing->planes);
    all.format.parts.push_back(queue.showing ? part_of(name, *queue.showing)
                                             : Part{name, queue.format});
    all.format.parts.back().format.frame_rate = rate_;
  }
  return all;
}

}  // namespace edgepipe
