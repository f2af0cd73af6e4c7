#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "runtime/lane_input.hpp"
#include "runtime/video_length.hpp"

namespace edgepipe {

/// The input of a stage that keeps its own time. At a steady rate it gives frames that hold a
/// picture of each link: a camera's newest, and the one that a file shows at that time.
///
/// With a camera among them it goes by the clock and waits for nobody. Otherwise it waits for each.
class Junction final : public LinkedInput {
 public:
  /// With `patience`, `read` throws if the input that sets the size gives nothing for that long.
  Junction(VideoLength::Inputs files, std::optional<Duration> patience)
      : files_(std::move(files), /*speed=*/1), patience_(patience) {}

  void change(const Graph& graph, const StageSpec& stage) override;
  Ticket connect(const std::string& picture, Pace pace) override;
  void write(Ticket link, const Frame& frame) override;
  bool wants_frames() const override;
  void end(Ticket link) override;
  void abort(Ticket link) override;

  SourceStatus status() const override;
  void interrupt() override;
  std::optional<LaneFrame> read() override;
  bool suits(const Graph& graph, const std::string& lane) const override;

 private:
  struct Queue {
    Pace pace = Pace::live;
    Ticket ticket = 0;  ///< Zero before it is connected and after it has ended.
    bool has_ended = false;
    VideoFormat format = Part{}.format;
    std::optional<Frame> showing = {};
    Clock::time_point arrived = {};
    Duration lag{};  ///< From a camera's stamps to their frames' arrival.
    std::deque<Frame> ahead = {};

    void advance_to(Duration time);

    /// Whether no frame that is yet to come could be the one to show.
    bool is_settled(Duration time) const;

    /// Whether the picture's own time is over.
    bool has_run_out(Duration time) const;

    void note_arrival(const FrameTime& time);

    /// Whether a camera's next frame is overdue by that much.
    bool is_dead(Clock::time_point now, Duration timeout) const;
  };

  // These need the lock.
  Queue* queue_of(Ticket link);  ///< Null once its frames are no longer wanted.
  bool has_room(const Queue& queue) const;
  bool has_camera() const;
  template <typename Predicate>
  bool every_queue(const Predicate& predicate) const;
  void wait_for_first_pictures(std::unique_lock<std::mutex>& lock);
  Fraction wanted_rate() const;
  void wait_for_turn(std::unique_lock<std::mutex>& lock);
  bool is_over(std::unique_lock<std::mutex>& lock) const;
  Duration time_of(std::int64_t tick) const;  ///< As its inputs count it.
  Duration own_time_of(std::int64_t tick) const;
  LaneFrame gather();

  VideoLength files_;
  std::optional<Duration> patience_;
  std::vector<LinkSpec> gathered_;  ///< The links as they were for the latest frame; the reader's.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Queue> queues_;
  std::vector<LinkSpec> links_;
  std::map<std::string, Duration> early_links_;
  Ticket tickets_ = 0;
  std::string leader_;  ///< The input, if any, without whose size there can be no first frame.
  std::optional<double> asked_rate_;
  Duration timeout_{};
  Fraction rate_ = kAssumedFrameRate;
  bool has_begun_ = false;
  Clock::time_point began_;  ///< When, by the clock, its time was zero.
  double speed_ = 1;
  Duration rate_since_{};
  Duration own_since_{};
  Duration own_now_{};
  std::int64_t tick_ = 0;  ///< Since then.
  Duration now_{};         ///< Of the frame that is being gathered, or was last.
  std::int64_t frames_ = 0;
  std::int64_t dropped_ = 0;
  bool interrupted_ = false;
};

}  // namespace edgepipe
