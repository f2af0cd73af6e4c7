#include "runtime/junction.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kFramesAhead = 3;

/// Containers round their times to a millisecond.
constexpr std::chrono::microseconds kRounding{1100};

}  // namespace

class Junction::Inlet final : public Output {
 public:
  Inlet(std::shared_ptr<Junction> junction, std::string name)
      : junction_(std::move(junction)), name_(std::move(name)) {}
  Inlet(const Inlet&) = delete;
  Inlet& operator=(const Inlet&) = delete;
  ~Inlet() override { end(); }

  void write(const Product& product, const std::shared_ptr<Encoder>& /*encoder*/) override {
    std::unique_lock lock(junction_->mutex_);
    junction_->changed_.wait(
        lock, [this] { return feed() == nullptr || feed()->ahead.size() < kFramesAhead; });
    Feed* own = feed();
    if (own == nullptr) return;
    own->ahead.push_back(std::get<Frame>(product));
    own->arrived = Clock::now();
    own->advance_to(junction_->now_);
    junction_->changed_.notify_all();
  }

  void finish() override { end(); }

  /// A camera's lane may start again, so until then the camera is dead and has not ended.
  void abort() override {
    std::unique_lock lock(junction_->mutex_);
    Feed* own = feed();
    if (own != nullptr && own->pace == Pace::live) *own = {.format = own->format};
    lock.unlock();
    end();
  }

  OutputStatus status() const override { return {}; }

  bool has_enough() const override {
    const std::scoped_lock lock(junction_->mutex_);
    return junction_->interrupted_;
  }

 private:
  /// Null once its frames are no longer wanted. Needs the lock.
  Feed* feed() const {
    const auto found = junction_->feeds_.find(name_);
    const bool is_wanted = found != junction_->feeds_.end() && found->second.writer == this &&
                           !junction_->interrupted_;
    return is_wanted ? &found->second : nullptr;
  }

  void end() {
    const std::scoped_lock lock(junction_->mutex_);
    if (Feed* own = feed()) {
      own->writer = nullptr;
      own->has_ended = true;
    }
    junction_->changed_.notify_all();
  }

  std::shared_ptr<Junction> junction_;
  std::string name_;
};

void Junction::Feed::advance_to(Duration time) {
  while (!ahead.empty() &&
         (pace == Pace::live || !showing || ahead.front().time.start <= time + kRounding)) {
    format = ahead.front().format;
    showing = std::move(ahead.front());
    ahead.pop_front();
  }
}

bool Junction::Feed::is_settled(Duration time) const {
  return has_ended || !ahead.empty() || (pace == Pace::steady && !has_run_out(time));
}

bool Junction::Feed::has_run_out(Duration time) const {
  return !showing ||
         time + kRounding >=
             showing->time.start + std::max<Duration>(showing->time.duration, 2 * kRounding);
}

void Junction::change(const StageSpec& stage) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(feeds_, [&](const auto& feed) { return !contains(stage.inputs, feed.first); });
  for (const std::string& input : stage.inputs) feeds_.try_emplace(input);
  leader_ = stage.type->has_first_inputs_size ? stage.inputs.front() : "";
  timeout_ = from_seconds(stage.arguments.get<double>("timeout"));
  const std::optional<double> rate = stage.arguments.find<double>("fps");
  if (std::exchange(asked_rate_, rate) != rate) {
    rate_since_ = time_of(std::exchange(tick_, 0));
    rate_ = wanted_rate();
  }
  changed_.notify_all();
}

void Junction::end_after(Duration length, Duration patience, bool goes_on) {
  const std::scoped_lock lock(mutex_);
  length_ = length;
  patience_ = patience;
  goes_on_ = goes_on;
}

std::shared_ptr<Output> Junction::open_inlet(const std::string& input, Pace pace) {
  auto inlet = std::make_shared<Inlet>(shared_from_this(), input);
  const std::scoped_lock lock(mutex_);
  Feed& feed = feeds_.at(input);
  feed = {.pace = pace, .writer = inlet.get(), .format = feed.format};
  return inlet;
}

template <typename Predicate>
bool Junction::every_feed(const Predicate& predicate) const {
  return std::ranges::all_of(feeds_, [&](const auto& named) { return predicate(named.second); });
}

bool Junction::has_camera() const {
  return !every_feed([](const Feed& feed) { return feed.pace != Pace::live; });
}

bool Junction::is_live() const {
  const std::scoped_lock lock(mutex_);
  return has_camera();
}

SourceStatus Junction::status() const {
  const std::scoped_lock lock(mutex_);
  return {.state = has_begun_ ? SourceState::up : SourceState::connecting, .counts = {dropped_}};
}

void Junction::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupted_ = true;
  for (auto& [name, feed] : feeds_) feed = {feed.pace};
  changed_.notify_all();
}

std::optional<Frame> Junction::read() {
  std::unique_lock lock(mutex_);
  if (!has_begun_) wait_for_first_pictures(lock);
  wait_for_turn(lock);
  const auto is_over = [this](const Feed& feed) {
    return feed.has_ended && feed.ahead.empty() &&
           (feed.pace == Pace::live || feed.has_run_out(now_));
  };
  const bool is_overtime = frames_ > 0 && length_ && now_ + kRounding >= *length_;
  if (interrupted_ || (is_overtime && !goes_on_) || (frames_ > 0 && every_feed(is_over)))
    return std::nullopt;
  Frame frame = gather();
  frame.time.is_overtime = is_overtime;
  return frame;
}

void Junction::wait_for_first_pictures(std::unique_lock<std::mutex>& lock) {
  const auto is_there = [](const Feed& feed) { return feed.showing || feed.has_ended; };
  const auto are_there = [&] { return interrupted_ || every_feed(is_there); };
  const auto can_begin = [&] {
    return interrupted_ || leader_.empty() || is_there(feeds_.at(leader_));
  };
  if (length_ && !changed_.wait_for(lock, patience_ + *length_, can_begin))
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
  for (const auto& [name, feed] : feeds_) {
    if (feed.format.frame_rate.value() > highest.value()) highest = feed.format.frame_rate;
  }
  return stated_or_assumed(highest);
}

void Junction::wait_for_turn(std::unique_lock<std::mutex>& lock) {
  const bool by_clock = has_camera();
  if (by_clock) {
    for (; began_ + time_of(tick_ + 2) < Clock::now(); ++tick_) ++dropped_;
  }
  now_ = time_of(tick_++);
  for (auto& [name, feed] : feeds_) feed.advance_to(now_);
  changed_.notify_all();
  if (by_clock) {
    changed_.wait_until(lock, began_ + now_, [this] { return interrupted_; });
  } else {
    changed_.wait(lock, [this] {
      return interrupted_ || every_feed([this](const Feed& feed) { return feed.is_settled(now_); });
    });
  }
}

Duration Junction::time_of(std::int64_t tick) const {
  return rate_since_ + from_seconds(static_cast<double>(tick) / rate_.value());
}

Frame Junction::gather() {
  Frame frame{{.frame_rate = rate_},
              {},
              {frames_++ + dropped_, now_, from_seconds(1 / rate_.value()), Clock::now()}};
  parts_.clear();
  for (auto& [name, feed] : feeds_) {
    const bool is_dead =
        feed.pace == Pace::live && !feed.has_ended && frame.time.received - feed.arrived > timeout_;
    if (is_dead) feed.showing.reset();
    if (feed.showing) frame.planes = joined(std::move(frame.planes), feed.showing->planes);
    parts_.push_back({name, feed.showing.has_value(), feed.format});
    parts_.back().format.frame_rate = rate_;
  }
  return frame;
}

void Junctions::follow(const Graph& graph) {
  std::map<std::string, std::shared_ptr<Junction>> followed;
  for (const StageSpec& stage : graph.stages) {
    if (!stage.is_junction()) continue;
    const std::shared_ptr<Junction> running = find(stage.name);
    if (running) running->change(stage);
    followed[stage.name] = running ? running : std::make_shared<Junction>(stage);
  }
  by_name_.swap(followed);
}

std::shared_ptr<Junction> Junctions::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

}  // namespace edgepipe
