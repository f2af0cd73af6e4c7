#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "base/time.hpp"
#include "graph/graph.hpp"
#include "outputs/output.hpp"
#include "sources/source.hpp"

namespace edgepipe {

/// The source of a stage whose inputs come from several lanes. At a steady rate it gives frames
/// that hold a picture of each: a camera's newest, and the one that a file shows at that time.
///
/// With a camera among them it goes by the clock and waits for nobody. Otherwise it waits for each.
class Junction final : public Source, public std::enable_shared_from_this<Junction> {
 public:
  /// How an input's frames come. A junction's are `steady`: each says truly how long it lasts.
  enum class Pace { live, timed, steady };

  explicit Junction(const StageSpec& stage) { change(stage); }

  /// Inputs that stay keep their pictures.
  void change(const StageSpec& stage);

  /// A camera that never comes up never ends either. If it is the one that sets the size, `read`
  /// throws after both times. If it `goes_on`, later frames follow as overtime.
  void end_after(Duration length, Duration patience, bool goes_on);

  /// It takes the place of any earlier one, and of its picture. Its `write` waits while a timed
  /// input is a few frames ahead.
  std::shared_ptr<Output> open_inlet(const std::string& input, Pace pace);

  bool is_live() const override;
  SourceStatus status() const override;
  void interrupt() override;
  bool gives_surfaces() const override { return false; }
  std::vector<Part> parts() const override { return parts_; }
  std::optional<Frame> read() override;

 private:
  class Inlet;

  struct Feed {
    Pace pace = Pace::live;
    const Inlet* writer = nullptr;  ///< Null before it opens and after it has ended.
    bool has_ended = false;
    VideoFormat format = Part{}.format;
    std::optional<Frame> showing = {};
    Clock::time_point arrived = {};
    std::deque<Frame> ahead = {};

    void advance_to(Duration time);

    /// Whether no frame that is yet to come could be the one to show.
    bool is_settled(Duration time) const;

    /// Whether the picture's own time is over.
    bool has_run_out(Duration time) const;
  };

  // These need the lock.
  bool has_camera() const;
  template <typename Predicate>
  bool every_feed(const Predicate& predicate) const;
  void wait_for_first_pictures(std::unique_lock<std::mutex>& lock);
  Fraction wanted_rate() const;
  void wait_for_turn(std::unique_lock<std::mutex>& lock);
  Duration time_of(std::int64_t tick) const;
  Frame gather();

  std::vector<Part> parts_;  ///< The reader's.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Feed> feeds_;
  std::string leader_;  ///< The input, if any, without whose size there can be no first frame.
  std::optional<double> asked_rate_;
  Duration timeout_{};
  std::optional<Duration> length_;
  Duration patience_{};
  bool goes_on_ = false;
  Fraction rate_ = kAssumedFrameRate;
  bool has_begun_ = false;
  Clock::time_point began_;  ///< When, by the clock, its time was zero.
  Duration rate_since_{};
  std::int64_t tick_ = 0;  ///< Since then.
  Duration now_{};         ///< Of the frame that is being gathered, or was last.
  std::int64_t frames_ = 0;
  std::int64_t dropped_ = 0;
  bool interrupted_ = false;
};

/// Those of one graph, by name.
class Junctions {
 public:
  /// Keeps those that the graph has too.
  void follow(const Graph& graph);

  /// Null if there is none of that name.
  std::shared_ptr<Junction> find(const std::string& name) const;

  std::shared_ptr<Output> open_inlet(const OutputSpec& inlet, Junction::Pace pace) const {
    return find(inlet.location)->open_inlet(inlet.input, pace);
  }

 private:
  std::map<std::string, std::shared_ptr<Junction>> by_name_;
};

}  // namespace edgepipe
