#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "outputs/result_link.hpp"
#include "runtime/lane_input.hpp"
#include "runtime/result_bus.hpp"
#include "runtime/timeline.hpp"

namespace edgepipe {

/// The input of a stage that has one link, and keeps its timeline. It gives all of them, some
/// each second or a steady number, with the results that the stage takes. It holds frames for those
/// of a window. A live link drops its oldest frame instead of waiting, so a slow lane holds up no
/// other.
class Follower final : public LinkedInput {
 public:
  Follower(const Timeline& timeline, std::shared_ptr<ResultBus> bus)
      : live_(timeline.is_live()),
        length_(timeline.video_length),
        bus_(std::move(bus)),
        results_(std::make_shared<ResultLink>(live_)) {}
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() override { bus_->subscribe(this, {}); }

  void change(const Graph& graph, const StageSpec& stage) override;
  Ticket connect(const std::string& picture, Pace pace) override;
  void write(Ticket link, const Frame& frame) override;
  bool wants_frames() const override;
  void end(Ticket link) override;
  void abort(Ticket link) override;
  void wait_until_done() override;

  SourceStatus status() const override;
  void interrupt() override;
  void stop() override {}  // Its link ends it.
  void note_done() override;
  std::optional<LaneFrame> read() override;
  bool suits(const Graph& graph, const std::string& lane) const override;

 private:
  /// The results that the stage takes.
  struct Taking {
    std::vector<std::string> stages;
    Duration before{};
    Duration after{};
    bool has_extra_looks = false;
  };

  /// Whether the stage is to have this frame. It then lasts until the next is due.
  bool sample(FrameTime& time);

  std::optional<Frame> sampled(Frame frame);

  std::optional<Frame> at_steady_rate(const Frame& frame, double rate);
  std::optional<Frame> repeated_until(Frame frame, Duration until, double rate);
  void add_last_frames(double rate);
  Frame pop_frame();

  bool is_full() const;
  void add_extra_look();
  bool wait_for_frame(std::unique_lock<std::mutex>& lock);
  bool is_past_end(std::unique_lock<std::mutex>& lock) const;

  /// Brings `known_` up to this frame.
  void take_results(const FrameTime& time, const Taking& taking);

  template <typename Change>
  void update(const Change& change);

  bool live_;
  std::shared_ptr<const VideoLength> length_;
  std::shared_ptr<ResultBus> bus_;
  std::shared_ptr<ResultLink> results_;

  // The reader's.
  LinkSpec latest_link_;
  std::vector<Result> known_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::string picture_;
  Taking taking_;
  std::optional<double> most_per_second_;
  std::optional<double> steady_rate_;
  Pace pace_ = Pace::live;
  Ticket ticket_ = 0;
  std::deque<Frame> frames_;
  Duration latest_start_{};
  Duration next_due_{};
  bool is_early_ = false;
  bool waits_for_results_ = false;
  bool needs_last_frame_ = false;   ///< Before a gap or the end, for a stage with a window.
  std::optional<Frame> passed_by_;  ///< The latest, unless the stage has had it.
  std::int64_t dropped_ = 0;
  bool has_ended_ = false;
  bool interrupted_ = false;
  bool is_done_ = false;
};

}  // namespace edgepipe
