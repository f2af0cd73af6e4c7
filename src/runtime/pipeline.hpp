#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "graph/service_file.hpp"
#include "runtime/lane.hpp"
#include "runtime/output_events.hpp"
#include "runtime/snapshot.hpp"

namespace edgepipe {

/// Of a stage that finds or hides objects.
struct StageStatus {
  std::string name;
  std::optional<std::string> provider;  ///< If it has a model; empty until that runs.
  std::string alarm;
};

struct PipelineStatus {
  std::string name;
  std::string error;  ///< Why it is restarting or blocked; empty while it runs.
  std::int64_t restarts = 0;
  std::vector<LaneStatus> lanes = {};  ///< One for each timeline, with all its stages and outputs.
  bool is_blocked = false;
  EventCounts events = {};
  std::vector<StageStatus> stages = {};
  std::vector<std::string> active_stages = {};  ///< Those whose events are under way.

  const char* state() const {
    if (error.empty()) return "running";
    return is_blocked ? "blocked" : "restarting";
  }
};

/// Runs a graph, with a `Lane` for each of its lanes: for `run`, `--preview`, `batch` and `serve`.
/// If it `keeps_running`, a source's lanes that fail restart alone, and a junction's with all
/// others.
class Pipeline {
 public:
  /// By lane, for those that keep their input.
  using Prepared = std::map<std::string, std::shared_ptr<ActivePlan>>;

  /// Sets frames moving. `give_up` ends a wait for a source's first frame.
  Pipeline(PipelineSpec spec, PipelineOptions options, const std::stop_token& give_up = {});
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// Abandons what has not finished.
  ~Pipeline();

  const std::string& name() const { return name_; }

  /// Makes all that the new spec needs, or throws. The running one is not disturbed.
  Prepared prepare(const PipelineSpec& spec) const;
  void adopt(const PipelineSpec& spec, Prepared prepared);

  // If it keeps running:

  /// Call it often. It never waits for a lane.
  void supervise();

  /// Has it finish its outputs. Returns whether it has.
  bool close();

  // If it does not:

  /// Returns whether it has ended by then.
  bool wait_until(Clock::time_point deadline) const;

  /// Ends it early. The frames that are under way still reach the outputs.
  void stop() const;

  /// Throws what went wrong.
  void check() const;

  // These are for any thread.

  PipelineStatus status() const;
  PipelineSpec spec() const;
  std::vector<Result> recent_events() const { return bus_->recent_events(); }
  Objects latest_objects(const std::string& stage) const { return bus_->latest_objects(stage); }
  ObjectTotals object_totals(const std::string& stage) const { return bus_->object_totals(stage); }

  /// The next picture of a stage or source. Returns an invalid future while its source is not up,
  /// and nothing if there is no such name.
  std::optional<std::shared_future<Frame>> snapshot(const std::string& picture) const;

  /// The packets that an output of this graph gets. Null unless that graph is running.
  std::shared_ptr<Broadcast> broadcast_of(const Graph& graph, const OutputSpec& output) const;

 private:
  struct Member {
    std::string name;
    std::string first;  ///< The first lane of its timeline.
    std::shared_ptr<const Timeline> timeline;
    std::shared_ptr<LinkedInput> linked;  ///< Null for a source's.
    std::shared_ptr<Lane> lane;
  };

  /// The one that can go on as this lane of the graph, or null.
  const Member* member_for(const Graph& graph, const std::string& lane) const;

  Member new_member(const Graph& graph, const std::string& lane, const Timelines& timelines,
                    const std::stop_token& give_up) const;
  void follow(const PipelineSpec& spec, Prepared prepared, const std::stop_token& give_up = {});
  void block(const PipelineSpec& spec);
  void set_members(std::vector<Member> members);
  std::shared_future<Frame> picture_of(const std::string& camera) const;
  void restart_if_due();
  void fail(const std::string& cause, std::vector<Member> survivors);
  void abort() const;

  std::string name_;
  PipelineOptions options_;
  std::shared_ptr<ResultBus> bus_ = std::make_shared<ResultBus>(name_, options_.on_event);
  OutputEvents output_events_;
  Clock::time_point next_look_at_outputs_;
  std::vector<std::shared_ptr<Lane>> ending_;
  Backoff backoff_;
  Clock::time_point started_at_ = Clock::now();
  std::optional<Clock::time_point> restart_at_;
  std::string last_logged_;

  mutable std::mutex mutex_;  ///< What it guards is changed by one thread at a time.
  PipelineSpec spec_;
  std::vector<Member> members_;
  std::string error_;
  std::int64_t restarts_ = 0;

  CameraPictures pictures_{[this](const std::string& camera) {
    return picture_of(camera);
  }};  ///< Last, so that it ends first.
};

}  // namespace edgepipe
