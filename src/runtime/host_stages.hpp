#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "graph/graph.hpp"
#include "runtime/result_bus.hpp"
#include "sources/source.hpp"

namespace edgepipe {

/// Keeps the host stages of one timeline across its plans and graphs, runs them on the thread of
/// the lane that has their input, and publishes the results. Safe to use from several threads.
class HostStages {
 public:
  /// Only the events of `live` frames have dates.
  HostStages(std::shared_ptr<ResultBus> bus, bool live) : bus_(std::move(bus)), live_(live) {}

  /// A stage keeps its state if its name and type stay. One that has gone is flushed.
  void follow(const Graph& graph, const std::string& timeline);

  /// Takes what one frame's steps have given, which were planned from that graph.
  void process(const Graph& planned, const std::string& lane, const FrameTime& time,
               std::vector<Result> results);

  /// Ends any wait of a stage, for good.
  void interrupt() { stop_.request_stop(); }

  /// For when that lane's frames stop.
  void flush(const std::string& lane);

  /// Nothing is seen across a change of connection, so this flushes all first.
  void report(const std::string& source, const SourceChange& change);

 private:
  struct State {
    std::mutex mutex;
    std::unique_ptr<HostStage> stage;  ///< Null once it has gone.
  };

  struct Entry {
    std::string name;
    const StageType* type;
    std::string lane;
    std::string input;  ///< The stage whose result it takes, if any.
    std::shared_ptr<State> state;
  };

  using Entries = std::shared_ptr<const std::vector<Entry>>;

  Entries entries() const;

  /// Publishes the events among a stage's results, and returns the rest.
  std::vector<Result> publish_events(const std::string& stage, std::vector<Result> results) const;
  void flush(const Entry& entry, bool is_gone = false) const;

  std::shared_ptr<ResultBus> bus_;
  bool live_;
  std::stop_source stop_;
  std::atomic<Clock::time_point> lost_at_{};

  mutable std::mutex mutex_;
  /// Each after the one whose result it takes.
  Entries entries_ = std::make_shared<std::vector<Entry>>();
  std::map<std::string, const StageType*> types_;  ///< Of all the timeline's stages.
};

}  // namespace edgepipe
