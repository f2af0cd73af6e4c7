#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "graph/service_file.hpp"
#include "runtime/junction.hpp"
#include "runtime/lane.hpp"
#include "service/subject.hpp"
#include "sources/live_source.hpp"

namespace edgepipe {

/// One pipeline of the service, with a lane for each head. A source's lane that fails restarts
/// alone, and a junction's with all the others.
class Pipeline {
 public:
  /// By head, for those that keep their connection.
  using Routes = std::map<std::string, std::shared_ptr<Route>>;

  Pipeline(PipelineSpec spec, LaneOptions options);

  const std::string& name() const { return name_; }

  /// Makes all that the new spec needs, or throws. The running one is not disturbed.
  Routes prepare(const PipelineSpec& spec) const;
  void adopt(const PipelineSpec& spec, Routes routes);

  /// Call it often. It never waits for a lane.
  void supervise();

  /// Has it finish its outputs. Returns whether it has.
  bool close();

  // These are for any thread.

  PipelineStatus status() const;
  PipelineState state() const;

  /// The next picture of a stage or source. Returns an invalid future while its source is not up,
  /// and nothing if there is no such name.
  std::optional<std::shared_future<Frame>> snapshot(const std::string& picture) const;

 private:
  struct Member {
    std::string name;
    std::shared_ptr<LiveSource> camera;  ///< Null for a junction.
    std::shared_ptr<Lane> lane;
  };

  /// The one that can go on as this head of the graph, or null.
  const Member* member_for(const Graph& graph, const std::string& head) const;

  Member start_member(const std::string& head, const PipelineSpec& spec) const;
  void follow(const PipelineSpec& spec, Routes routes);
  void block(const PipelineSpec& spec);
  void set_members(std::vector<Member> members);
  void restart_if_due();
  void fail(const std::string& cause, std::vector<Member> survivors);

  std::string name_;
  LaneOptions options_;
  Junctions junctions_;
  std::vector<std::shared_ptr<Lane>> ending_;
  Backoff backoff_;
  Clock::time_point started_at_ = Clock::now();
  std::optional<Clock::time_point> restart_at_;
  std::string last_logged_;

  mutable std::mutex mutex_;  ///< What it guards changes under the service's `steering_` only.
  PipelineSpec spec_;
  std::vector<Member> members_;
  std::string error_;
  std::int64_t restarts_ = 0;
};

}  // namespace edgepipe
