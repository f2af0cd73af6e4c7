#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/lane_outputs.hpp"
#include "runtime/snapshot_requests.hpp"

namespace edgepipe {

/// Runs the stages of one input and one timing, on two threads: one feeds the device, and one
/// delivers. When the graph or the frames' format changes, it takes a new plan between two frames.
class Lane {
 public:
  /// `adopt` a graph before `start`.
  Lane(LaneContext context, std::shared_ptr<LaneInput> input);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  /// Makes all that the graph needs for frames like the latest, or throws; null if there has been
  /// none. The frames that are moving are not disturbed.
  std::shared_ptr<ActivePlan> prepare(const std::shared_ptr<const Graph>& graph) const;

  /// The next frame goes through this graph. Outputs that it leaves equal stay open.
  void adopt(const std::shared_ptr<const Graph>& graph, std::shared_ptr<ActivePlan> prepared,
             const LinkedInputs& readers = {});

  /// Closes the outputs that `adopt` has left out, and lets go of them once they have finished.
  /// Until then, another lane can take their viewers over.
  void clear_up();

  void start();

  /// Takes no new frames; those in flight still reach the outputs.
  void stop();

  /// The same if the lanes that it feeds have ended, and its time is over for any output. A dead
  /// camera would never notice.
  void stop_if_unwanted(bool is_anything_written);

  void abort();

  /// Returns whether both threads have ended by then.
  bool wait_until(Clock::time_point deadline) const;

  /// Throws what went wrong, if a thread has failed.
  void check() const;

  /// Whether its outputs have ended too, so that destroying it would wait for nothing.
  bool has_ended() const;

  // These are for any thread.

  LaneStatus status() const;
  bool has_delivered() const { return has_delivered_; }

  /// A copy, in host memory, of the next picture of this stage or source.
  std::shared_future<Frame> snapshot(const std::string& picture) { return snapshots_.add(picture); }

  /// The packets that this output gets; null unless it gets any, and runs in this very graph.
  std::shared_ptr<Broadcast> broadcast_of(const Graph& graph, const std::string& output) const;

 private:
  /// What a run of frames has in common.
  struct Setup {
    std::shared_ptr<const LaneOutputs> outputs;
    std::shared_ptr<ActivePlan> active;

    bool operator==(const Setup&) const = default;
  };

  std::shared_future<void> spawn(void (Lane::*work)());
  void feed();
  void note_past_length(const FrameTime& time);
  bool feed_frame(LaneFrame next, bool is_past);
  bool count_undecoded(const LaneFrame& next);
  bool submit(const Setup& setup, LaneFrame next, bool is_past);
  bool is_ready_for_frame(const Plan& plan) const;
  std::optional<Setup> setup_for(const InputFormat& format);
  std::shared_ptr<ActivePlan> plan(const std::shared_ptr<const Graph>& graph,
                                   const InputFormat& format, const ActivePlan* before) const;
  bool switch_to(const Setup& setup);
  void end_feeding();

  void deliver();
  void deliver_frames();
  void deliver_frame(const Setup& setup, FinishedFrame& frame);
  void end_results();

  Setup next() const;
  ClosingOutputs all_outputs() const;

  const LaneContext context_;
  const Timeline& timeline_ = *context_.timeline;
  std::shared_ptr<LaneInput> input_;
  const bool is_first_ = input_ == timeline_.input;  ///< Of its timeline's lanes.
  SourcePackets* packets_ = is_first_ ? timeline_.packets.get() : nullptr;
  int trace_source_ = 0;
  Meter meter_;
  SnapshotRequests snapshots_;
  Channel<Setup> setups_{4};  ///< From the feeding thread to the delivering one.
  std::atomic<bool> stopping_ = false;
  std::atomic<Clock::time_point> due_to_end_ = Clock::time_point::max();
  std::atomic<bool> cut_short_ = false;
  std::atomic<std::int64_t> dropped_within_length_ = kAllDropped;
  std::atomic<bool> aborted_ = false;
  std::atomic<bool> has_delivered_ = false;
  bool is_past_length_ = false;  ///< The delivering thread's.

  mutable std::mutex mutex_;
  Setup next_;  ///< Its plan may be null, or of an earlier graph.
  Setup being_fed_;
  std::optional<InputFormat> format_;
  ClosingOutputs closing_;

  std::vector<std::shared_future<void>> threads_;
};

}  // namespace edgepipe
