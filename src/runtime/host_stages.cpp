#include "runtime/host_stages.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

void refuse_failure(const Result& result) {
  const auto* failure = std::get_if<Failure>(&result.value);
  if (failure != nullptr && failure->ends_file)
    throw Error(fmt::format("stage '{}': {}", result.name, failure->cause));
}

}  // namespace

HostStages::Entries HostStages::entries() const {
  const std::scoped_lock lock(mutex_);
  return entries_;
}

void HostStages::follow(const Graph& graph, const std::string& timeline) {
  std::vector<Entry> old = *entries();
  std::vector<Entry> entries;
  std::map<std::string, const StageType*> types;
  for (const StageSpec& spec : graph.stages) {
    if (spec.timeline != timeline) continue;
    types[spec.name] = spec.type;
    if (spec.type->make_host_stage == nullptr) continue;
    Entry* kept = find_named(old, spec.name);
    const bool is_kept = kept != nullptr && kept->type == spec.type;
    const std::shared_ptr<State> state =
        is_kept ? std::move(kept->state) : std::make_shared<State>();
    const std::scoped_lock lock(state->mutex);
    if (!is_kept) state->stage = spec.type->make_host_stage({live_, stop_.get_token()});
    state->stage->set_keys(spec.arguments);
    entries.push_back({spec.name, spec.type, spec.lane,
                       spec.stage.has_steps() ? spec.name : spec.takes_from, state});
  }
  for (const Entry& entry : old) {
    if (entry.state) flush(entry, /*is_gone=*/true);
  }
  const std::scoped_lock lock(mutex_);
  entries_ = std::make_shared<std::vector<Entry>>(std::move(entries));
  types_.swap(types);
}

void HostStages::process(const Graph& planned, const std::string& lane, const FrameTime& time,
                         std::vector<Result> results) {
  std::unique_lock current(mutex_);
  const Entries entries = entries_;
  // The frame may have been under way while a reload gave a stage's name to another.
  std::erase_if(results, [&](const Result& result) {
    const auto type = types_.find(result.name);
    return type == types_.end() || type->second != find_named(planned.stages, result.name)->type;
  });
  current.unlock();
  if (!live_) std::ranges::for_each(results, refuse_failure);
  for (const Entry& entry : *entries) {
    if (entry.lane != lane) continue;
    if (entry.input.empty()) results.push_back({entry.name, time, {}});
    const std::string& input = entry.input.empty() ? entry.name : entry.input;
    std::vector<Result> given;
    const std::scoped_lock lock(entry.state->mutex);
    for (const Result& result : results) {
      // A frame from before the camera's loss may come after the news of that.
      if (result.name != input || result.time.received < lost_at_.load() || !entry.state->stage)
        continue;
      HostStage& stage = *entry.state->stage;
      const bool has_failed = std::holds_alternative<Failure>(result.value);
      given = joined(
          std::move(given),
          publish_events(entry.name, has_failed ? stage.process({input, result.time, Objects{}})
                                                : stage.process(result)));
    }
    std::erase_if(results, [&](const Result& result) { return result.name == entry.name; });
    results = joined(std::move(results), given);
  }
  for (const Result& result : results) bus_->publish(result);
}

std::vector<Result> HostStages::publish_events(const std::string& stage,
                                               std::vector<Result> results) const {
  for (Result& result : results) {
    result.name = stage;
    auto* event = std::get_if<Event>(&result.value);
    if (event == nullptr) continue;
    if (live_) event->date = date_of(result.time.received);
    bus_->publish(result);
  }
  std::erase_if(results, [](const Result& result) { return result.event() != nullptr; });
  return results;
}

void HostStages::flush(const Entry& entry, bool is_gone) const {
  const std::scoped_lock lock(entry.state->mutex);
  if (!entry.state->stage) return;
  for (const Result& result : publish_events(entry.name, entry.state->stage->flush()))
    bus_->publish(result);
  if (is_gone) entry.state->stage.reset();
}

void HostStages::flush(const std::string& lane) {
  for (const Entries all = entries(); const Entry& entry : *all) {
    if (entry.lane == lane) flush(entry);
  }
}

void HostStages::report(const std::string& source, const SourceChange& change) {
  const bool is_up = change.error.empty();
  if (!is_up) lost_at_ = change.time.received;
  for (const Entries all = entries(); const Entry& entry : *all) flush(entry);
  bus_->publish({source, change.time,
                 Event{.kind = is_up ? Event::Kind::up : Event::Kind::down,
                       .date = date_of(change.time.received),
                       .error = change.error}});
}

}  // namespace edgepipe
