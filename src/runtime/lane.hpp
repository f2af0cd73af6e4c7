#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "outputs/output.hpp"
#include "runtime/lookout.hpp"
#include "runtime/meter.hpp"
#include "runtime/route.hpp"
#include "runtime/trace.hpp"
#include "sources/source.hpp"

namespace edgepipe {

struct LaneOptions {
  /// Takes what suits the device, where the user has not chosen.
  LaneOptions(Device& device, std::optional<MemoryMode> chosen_memory, NvmmUse nvmm,
              std::optional<int> frames_in_flight = {});

  MediaContext context;
  MemoryMode memory;
  bool timed = false;
  Trace* trace = nullptr;
  std::function<std::shared_ptr<Output>(const OutputSpec&)> open_output;
  std::shared_ptr<EventDesk> events = std::make_shared<EventDesk>();  ///< One for each pipeline.

  /// Called on the lane's thread that has failed.
  std::function<void()> on_failure = [] {};
};

struct LaneStatus {
  struct Destination {
    std::string name;
    std::string uri;
    OutputStatus status;
    VideoFormat format = {};
    bool in_surface = false;
  };

  std::string name;
  std::string uri;
  SourceStatus source;
  Supply supply;  ///< Of the latest frame.
  int passes = 0;
  Measurements measured;
  std::vector<Destination> outputs;  ///< Without the inlets.
  std::vector<Facts> facts = {};

  bool source_in_nvmm() const { return supply.in_surface && !source.in_cuda_memory; }
  std::int64_t frames_in() const { return measured.frames_fed + source.counts.dropped; }
  std::uint64_t cpu_copied_bytes() const;
};

/// Moves one head's frames to its outputs, on two threads: one feeds the device, and one
/// delivers. When the graph or the frames' format changes, it takes a new route between two frames.
class Lane {
 public:
  /// `adopt` a graph before `start`.
  Lane(std::string source_name, std::shared_ptr<Source> source, LaneOptions options);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  /// Makes all that the graph needs for frames like the latest, or throws; null if there has been
  /// none. The frames that are moving are not disturbed.
  std::shared_ptr<Route> prepare(const std::shared_ptr<const Graph>& graph) const;

  /// The next frame goes through this graph. Outputs that it leaves equal stay open.
  void adopt(const std::shared_ptr<const Graph>& graph, std::shared_ptr<Route> prepared);

  /// Closes the outputs that `adopt` has left out, and lets go of them once they have finished.
  /// Until then, another lane can take their viewers over.
  void clear_up();

  void start();

  /// Takes no new frames; those in flight still reach the outputs.
  void stop();

  /// The same if its junctions have ended, and its duration is over for any other output. A dead
  /// camera would never notice.
  void stop_if_unwanted();

  void abort();

  /// Returns whether both threads have ended by then.
  bool wait_until(Clock::time_point deadline) const;

  /// Throws what went wrong, if a thread has failed.
  void check() const;

  /// Whether its outputs have ended too, so that destroying it would wait for nothing.
  bool has_ended() const;

  /// Whether `stop` came before the source's end.
  bool was_cut_short() const { return cut_short_; }

  // These are for any thread.

  LaneStatus status() const;
  std::optional<Duration> duration() const { return source_->duration(); }

  /// A copy, in host memory, of the next picture of this stage or source.
  std::shared_future<Frame> snapshot(const std::string& picture);

 private:
  /// A graph, with the outputs that this source feeds.
  struct Wiring {
    std::shared_ptr<const Graph> graph;
    std::vector<const OutputSpec*> specs;
    std::vector<std::shared_ptr<Output>> outputs;

    /// Once they have been fed one frame.
    bool has_enough(bool is_overtime) const;

    std::vector<EventDesk::Listener> listeners() const;
  };

  /// What a run of frames has in common.
  struct Leg {
    std::shared_ptr<const Wiring> wiring;
    std::shared_ptr<Route> route;
  };

  /// What hides parts of a clip's picture, and the time of the first frame that had just that.
  struct Masking {
    Arguments masks;
    Duration since = Duration::max();
  };

  struct Snapshot {
    std::promise<Frame> promise;
    std::shared_future<Frame> future = promise.get_future();
  };

  std::shared_future<void> spawn(void (Lane::*work)());
  void feed();
  void deliver();
  void note_masks(const Wiring& wiring);
  void hand_over(const Leg& leg, FinishedFrame frame, bool is_first);
  static void hand_to_junctions(const Leg& leg, const FinishedFrame& frame);
  Leg leg_for(const Supply& supply);
  bool switch_to(const Leg& leg);
  void close_legs();
  std::shared_ptr<Route> make_route(const std::shared_ptr<const Graph>& graph, const Supply& supply,
                                    const Route* before) const;
  std::vector<Executor::Tap> take_snapshot_requests(const Plan& plan);
  std::vector<std::shared_ptr<Output>> all_outputs() const;

  std::string name_;
  std::shared_ptr<Source> source_;
  LaneOptions options_;
  int trace_source_ = 0;
  Meter meter_;
  Lookout lookout_{options_.events};
  Channel<Leg> legs_{4};
  std::map<std::string, Masking> maskings_;  ///< By output; the delivering thread's.
  std::atomic<bool> stopping_ = false;
  std::atomic<Clock::time_point> due_to_end_ = Clock::time_point::max();
  std::atomic<bool> cut_short_ = false;
  std::atomic<bool> aborted_ = false;

  mutable std::mutex mutex_;
  Leg next_;  ///< Its route may be null, or of an earlier graph.
  std::optional<Supply> supply_;
  std::shared_ptr<Route> being_fed_;
  std::vector<std::shared_ptr<Output>> closing_;
  std::map<std::string, std::shared_ptr<Snapshot>> snapshots_;

  std::vector<std::shared_future<void>> threads_;
};

}  // namespace edgepipe
