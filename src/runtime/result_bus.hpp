#pragma once

#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/alarm.hpp"
#include "graph/graph.hpp"
#include "runtime/findings.hpp"

namespace edgepipe {

/// By their stage or source, their kind, and any direction.
using EventCounts = std::map<std::tuple<std::string, Event::Kind, std::string>, std::int64_t>;

/// Hands every result of one pipeline to the outputs and links that take it, in whichever lane.
/// Safe to use from several threads.
class ResultBus {
 public:
  struct Subscriber {
    std::shared_ptr<ResultSink> sink;
    std::string stage = {};                 ///< It takes this one's result for each frame,
    std::string lane = {};                  ///< which this lane makes;
    std::set<std::string> hears = {};       ///< or the events of these stages and sources.
    std::vector<EventSource> sources = {};  ///< Those, and the outputs whose troubles it takes.
    Duration until = Duration::max();       ///< It takes nothing that begins later.

    std::set<std::string> started = {};  ///< The stages that owe it an end.
    std::exception_ptr failure = {};
  };

  /// `on_event` must not wait.
  explicit ResultBus(std::string pipeline = {}, std::function<void(const Result&)> on_event = {})
      : pipeline_(std::move(pipeline)), on_event_(std::move(on_event)) {}

  /// Events name their cameras by this graph from now on.
  void follow(std::shared_ptr<const Graph> graph);

  /// Replaces the owner's subscribers. New ones are told how their cameras stand, and of the starts
  /// of events that are under way.
  void subscribe(const void* owner, std::vector<Subscriber> subscribers);

  /// Throws what writing an event to one of them has thrown, on whichever thread.
  void check(const void* owner);

  /// An end goes to those that were told of its start, and a deletion to all that take events.
  void publish(const Result& result);

  /// The lane has published the results of all its frames that start before this time.
  void note_complete_until(const std::string& lane, Duration time);

  /// The latest few, whoever took them, in order.
  std::vector<Result> recent_events();

  EventCounts event_counts();

  /// The stages whose events have started, and not ended.
  std::vector<std::string> active_stages();

  /// What the stage last found, unless that is stale.
  Objects latest_objects(const std::string& stage);

  ObjectTotals object_totals(const std::string& stage);

  /// Why the stage has lately failed to look at a frame; empty if it has not.
  std::string alarm_of(const std::string& stage);

 private:
  void note_failure(const std::string& stage, const Failure& failure);
  void publish_event(Result result);
  std::string camera_of(const std::string& name, bool is_output) const;
  static bool takes(Subscriber& subscriber, const Result& result, Event::Kind kind);
  void tell_states(const Subscriber& subscriber) const;

  std::string pipeline_;
  std::function<void(const Result&)> on_event_;

  std::mutex mutex_;
  std::shared_ptr<const Graph> graph_;
  std::map<std::string, std::uint64_t> masks_;  ///< By timeline: a digest of all of them.
  std::map<const void*, std::vector<Subscriber>> subscribers_;
  std::map<std::string, Result> states_;                  ///< By source: its latest up or down.
  std::map<std::string, Result> starts_;                  ///< By stage, until their ends.
  std::map<std::pair<bool, std::string>, Event> latest_;  ///< By whether of an output, and name.
  std::deque<Result> recent_;
  EventCounts counts_;
  std::map<std::string, Result> objects_;  ///< By stage, as are the next two.
  std::map<std::string, ObjectTotals> totals_;
  std::map<std::string, Alarm> alarms_;
};

}  // namespace edgepipe
