#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/event_desk.hpp"
#include "runtime/event_tracker.hpp"
#include "runtime/executor.hpp"
#include "sources/source.hpp"

namespace edgepipe {

/// For the recording of this name.
DeletionHandler deletions_as_events(std::shared_ptr<EventDesk> desk, std::string output);

/// Finds one lane's events, across its plans, and posts them. Safe to use from several threads.
class Lookout {
 public:
  explicit Lookout(std::shared_ptr<EventDesk> desk) : desk_(std::move(desk)) {}

  /// Before a plan's first frame. Ends the events of stages that it does not have. Only those of
  /// live frames have dates.
  void follow(const Plan& plan, bool live);

  void observe(const Plan& plan, const FinishedFrame& frame);

  /// Nothing is seen across a change of connection, so this ends all events first.
  void report(const std::string& source, const SourceChange& change);

  void end_events();

  Activity activity_of(const std::string& stage);

 private:
  void post(const std::string& stage, const std::optional<EventTracker::Turn>& turn) const;

  std::shared_ptr<EventDesk> desk_;
  std::mutex mutex_;
  bool live_ = false;
  Clock::time_point lost_at_;
  std::map<std::string, EventTracker> trackers_;
};

}  // namespace edgepipe
