#include "runtime/result_bus.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "graph/masks.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kRecentEvents = 20;

void tell(ResultBus::Subscriber& subscriber, const Result& event) {
  try {
    if (!subscriber.failure) subscriber.sink->write(event);
  } catch (const Error&) {
    subscriber.failure = std::current_exception();
  }
}

}  // namespace

void ResultBus::follow(std::shared_ptr<const Graph> graph) {
  const std::scoped_lock lock(mutex_);
  graph_ = std::move(graph);
  masks_.clear();
  for (const std::string& name : names_of(graph_->sources, graph_->stages)) {
    if (hides_something(*graph_, name))
      masks_[graph_->timeline_of(name)] += masks_over(*graph_, name);
  }
  std::erase_if(latest_, [this](const auto& entry) {
    return camera_of(entry.first.second, entry.first.first).empty();
  });
}

/// Empty if the graph has no such name.
std::string ResultBus::camera_of(const std::string& name, bool is_output) const {
  if (!graph_) return "";
  if (!is_output)
    return contains(names_of(graph_->sources, graph_->stages), name) ? graph_->timeline_of(name)
                                                                     : "";
  const OutputSpec* output = find_named(graph_->outputs, name);
  return output != nullptr ? graph_->timeline_of(output->input) : "";
}

void ResultBus::subscribe(const void* owner, std::vector<Subscriber> subscribers) {
  const std::scoped_lock lock(mutex_);
  std::vector<Subscriber>& current = subscribers_[owner];
  for (Subscriber& subscriber : subscribers) {
    const auto before = std::ranges::find(current, subscriber.sink, &Subscriber::sink);
    const bool is_new = before == current.end();
    if (!is_new) subscriber.started = before->started;
    for (const auto& [source, state] : states_) {
      if (subscriber.hears.contains(source) && (is_new || !before->hears.contains(source)))
        tell(subscriber, state);
    }
    tell_states(subscriber);
    for (const auto& [stage, start] : starts_) {
      if (subscriber.hears.contains(stage) && subscriber.started.insert(stage).second)
        tell(subscriber, start);
    }
  }
  current.swap(subscribers);
  if (current.empty()) subscribers_.erase(owner);
}

void ResultBus::check(const void* owner) {
  const std::scoped_lock lock(mutex_);
  if (!subscribers_.contains(owner)) return;
  for (const Subscriber& subscriber : subscribers_[owner]) {
    if (subscriber.failure) std::rethrow_exception(subscriber.failure);
  }
}

void ResultBus::publish(const Result& result) {
  std::unique_lock lock(mutex_);
  if (result.event() != nullptr) return publish_event(result);
  if (const auto* objects = std::get_if<Objects>(&result.value)) {
    objects_[result.name] = result;
    totals_.try_emplace(result.name, ObjectTotals{result.name}).first->second.add(*objects);
  }
  if (const auto* failure = std::get_if<Failure>(&result.value))
    note_failure(result.name, *failure);
  std::vector<std::shared_ptr<ResultSink>> sinks;
  for (const auto& [owner, subscribers] : subscribers_) {
    for (const Subscriber& subscriber : subscribers) {
      if (subscriber.stage == result.name && result.time.start < subscriber.until)
        sinks.push_back(subscriber.sink);
    }
  }
  lock.unlock();  // A link may wait for a lane that has results of its own to publish.
  for (const std::shared_ptr<ResultSink>& sink : sinks) sink->write(result);
}

void ResultBus::note_failure(const std::string& stage, const Failure& failure) {
  if (alarms_[stage].raise(failure.cause))
    log::warning(fmt::format("stage '{}': {}, so frames count as empty", stage, failure.cause));
}

std::string ResultBus::alarm_of(const std::string& stage) {
  const std::scoped_lock lock(mutex_);
  return alarms_[stage].cause();
}

ObjectTotals ResultBus::object_totals(const std::string& stage) {
  const std::scoped_lock lock(mutex_);
  return totals_.contains(stage) ? totals_.at(stage) : ObjectTotals{stage};
}

Objects ResultBus::latest_objects(const std::string& stage) {
  const std::scoped_lock lock(mutex_);
  const auto found = objects_.find(stage);
  if (found == objects_.end()) return {};
  const Result& result = found->second;
  return result.is_stale_after(Clock::now() - result.time.received)
             ? Objects{}
             : std::get<Objects>(result.value);
}

void ResultBus::publish_event(Result result) {
  auto& event = std::get<Event>(result.value);
  const Event::Kind kind = event.kind;
  if (event.date) {
    event.pipeline = pipeline_;
    event.camera = camera_of(result.name, event.is_of_output());
    // The end of a stage that a reload has removed.
    if (event.camera.empty() && starts_.contains(result.name))
      event.camera = starts_[result.name].event()->camera;
  }
  if (kind != Event::Kind::deleted)
    latest_.insert_or_assign({event.is_of_output(), result.name}, event);
  if (on_event_) on_event_(result);
  if (recent_.size() == kRecentEvents) recent_.pop_front();
  recent_.push_back(result);
  const std::optional<Crossing>& crossing = event.crossing;
  ++counts_[{result.name, kind, crossing ? crossing->direction() : ""}];
  if (kind == Event::Kind::start) starts_[result.name] = result;
  if (kind == Event::Kind::end) starts_.erase(result.name);
  if (kind == Event::Kind::up || kind == Event::Kind::down) states_[result.name] = result;
  for (auto& [owner, subscribers] : subscribers_) {
    for (Subscriber& subscriber : subscribers) {
      tell_states(subscriber);
      if (takes(subscriber, result, kind)) tell(subscriber, result);
    }
  }
}

bool ResultBus::takes(Subscriber& subscriber, const Result& result, Event::Kind kind) {
  const bool hears_it = subscriber.hears.contains(result.name);
  switch (kind) {
    case Event::Kind::start:
      return hears_it && result.time.start < subscriber.until &&
             subscriber.started.insert(result.name).second;
    case Event::Kind::end: return subscriber.started.erase(result.name) != 0;
    case Event::Kind::cross: return hears_it && result.time.start < subscriber.until;
    case Event::Kind::deleted: return !subscriber.hears.empty();
    case Event::Kind::up:
    case Event::Kind::down: return hears_it;
    default:
      return std::ranges::any_of(subscriber.sources, [&](const EventSource& source) {
        return source.kind == EventSource::Kind::output && source.name == result.name;
      });
  }
}

void ResultBus::tell_states(const Subscriber& subscriber) const {
  std::vector<EventSource> sources = subscriber.sources;
  for (EventSource& source : sources) {
    const auto latest = latest_.find({source.kind == EventSource::Kind::output, source.name});
    if (latest != latest_.end()) source.latest = latest->second;
    if (masks_.contains(source.camera)) source.masks = masks_.at(source.camera);
  }
  subscriber.sink->set_sources(sources);
}

std::vector<std::string> ResultBus::active_stages() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  names.reserve(starts_.size());
  for (const auto& [stage, start] : starts_) names.push_back(stage);
  return names;
}

void ResultBus::note_complete_until(const std::string& lane, Duration time) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [owner, subscribers] : subscribers_) {
    for (const Subscriber& subscriber : subscribers) {
      if (subscriber.lane == lane) subscriber.sink->note_complete_until(time);
    }
  }
}

EventCounts ResultBus::event_counts() {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

std::vector<Result> ResultBus::recent_events() {
  const std::scoped_lock lock(mutex_);
  return {recent_.begin(), recent_.end()};
}

}  // namespace edgepipe
