#include "calibrate/collection.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "calibrate/board_check.hpp"
#include "calibrate/gray_reader.hpp"

namespace edgepipe::calibrate {
namespace {

using namespace std::chrono_literals;

/// Between the frames that are searched. A short file's come closer, so that it has this many.
constexpr Duration kSearchInterval = 200ms;
constexpr int kFewestSearched = 200;

constexpr Duration kCheckInterval = 2s;
constexpr Duration kReminderInterval = 10s;

/// In picture diagonals a second. A hand that tries to keep still manages a fifth of that.
constexpr double kSteadySpeed = 0.05;

/// No hand moves the board this fast: the video has a cut there.
constexpr double kCutSpeed = 1;

/// A rolling shutter bends a moving board by as much as it moves in about this many seconds.
constexpr double kReadoutTime = 0.02;

/// Pictures whose boards are closer than this share of the diagonal tell nothing new.
constexpr double kRepeatDifference = 0.003;

/// It bounds the work of thinning a long video's views.
constexpr int kMostCandidates = 300;

Duration search_interval(const Source& source) {
  if (source.is_live()) return kSearchInterval;
  return std::min(kSearchInterval, source.duration().value_or(Duration{}) / kFewestSearched);
}

/// Tells how fast the board moves from one searched frame to the next.
class Speedometer {
 public:
  /// In picture diagonals a second; nothing unless the frame before showed the board too.
  std::optional<double> measure(const ViewSet& set, const std::optional<Corners>& corners,
                                Duration time) {
    std::optional<double> speed;
    if (corners && corners_ && time > time_)
      speed = set.difference(*corners, *corners_) / to_seconds(time - time_);
    corners_ = corners;
    time_ = time;
    return speed;
  }

 private:
  std::optional<Corners> corners_;
  Duration time_{};
};

class Collector {
 public:
  Collector(cv::Size board, int most_views, std::stop_token stop)
      : all_{board}, board_check_(board), most_views_(most_views), stop_(std::move(stop)) {}

  Collection collect(const std::vector<Input>& inputs) {
    bool was_cut_short = false;
    for (const Input& input : inputs) {
      const bool is_live = read(input);
      if (!stop_.stop_requested()) continue;
      was_cut_short = !is_live;
      break;
    }
    if (all_.views.empty()) throw Error(why_no_view());
    for (const std::string& omission : omissions_) log::warning(omission);
    return {all_, was_cut_short, board_check_.doubt()};
  }

 private:
  /// Returns whether it is live.
  bool read(const Input& input) {
    std::optional<GrayReader> reader;
    try {
      reader.emplace(input, stop_);
    } catch (const Error&) {
      if (stop_.stop_requested()) return input.source().is_endless();
      throw;
    }
    const std::string label = input.source().label();
    const bool has_board =
        input.is_picture() ? read_picture(*reader, label) : read_video(*reader, label);
    if (!has_board && !stop_.stop_requested())
      leave_out(label,
                fmt::format("no whole board of {} inner corners was found", size_text(all_.board)));
    if (const std::string damage = reader->source().status().damage; !damage.empty())
      log::warning(damage);
    return reader->source().is_live();
  }

  void leave_out(const std::string& label, const std::string& reason) {
    omissions_.push_back(fmt::format("'{}' is left out: {}", label, reason));
  }

  /// Returns whether it shows the board.
  bool read_picture(GrayReader& reader, const std::string& label) {
    std::optional frame = reader.read();
    if (!frame) return false;
    const Orientation orientation = frame->format.orientation;
    const cv::Mat picture = reader.gray(std::move(*frame));
    reader.read();  // Only at its end does a source tell of damage.
    board_check_.look_at(picture);
    const std::optional corners = find_corners(picture, all_.board, Search::thorough);
    if (!corners) return false;  // Then it may well be of another camera.
    require_one_camera(picture, orientation, label);
    add({label, *corners});
    return true;
  }

  void add(const BoardView& view) {
    const auto repeated = std::ranges::find_if(all_.views, [&](const BoardView& earlier) {
      return all_.difference(earlier.corners, view.corners) < kRepeatDifference;
    });
    if (repeated == all_.views.end()) return all_.views.push_back(view);
    leave_out(view.label, fmt::format("it repeats '{}'", repeated->label));
  }

  /// Returns whether it shows the board. A file is read to its end, since its first views may all
  /// be from one side.
  bool read_video(GrayReader& reader, const std::string& label) {
    const bool is_live = reader.source().is_live();
    if (is_live) {
      log::note(
          fmt::format("hold the board still for a moment in {} places and at many tilts; "
                      "Ctrl-C ends sooner",
                      most_views_));
    }
    ViewSet taken{all_.board};
    Speedometer speedometer;
    Duration next_search{};
    next_check_ = {};
    next_reminder_ = kReminderInterval;
    while (!is_live || taken.count() < most_views_) {
      std::optional frame = next_frame(reader, taken);
      if (!frame || stop_.stop_requested()) break;
      const Duration time = frame->time.start;
      if (time < next_search) continue;
      next_search = time + search_interval(reader.source());

      const Orientation orientation = frame->format.orientation;
      const cv::Mat picture = reader.gray(std::move(*frame));
      require_one_camera(picture, orientation, label);
      taken.picture = picture.size();
      const std::optional corners = find_corners(picture, all_.board, Search::quick);
      const std::optional speed = speedometer.measure(taken, corners, time);
      has_seen_board_ = has_seen_board_ || corners;
      if (taken.count() < 2) look_for_trouble(picture, time, is_live, taken);
      if (!corners) continue;
      if (is_live && (!speed || *speed > kSteadySpeed)) continue;
      const double movement = speed && *speed < kCutSpeed ? *speed * kReadoutTime : 0;
      if (taken.offer({fmt::format("{} at {:.2f} s", label, to_seconds(time)), *corners,
                       edge_width(picture, all_.board, *corners) + movement * taken.diagonal()})) {
        announce(taken, time, is_live);
      }
      taken.thin_to(kMostCandidates);
    }
    keep_best(taken, label);
    return !taken.views.empty();
  }

  /// A camera that fails does not take the user's work with it.
  static std::optional<Frame> next_frame(GrayReader& reader, const ViewSet& taken) {
    try {
      return reader.read();
    } catch (const Error& error) {
      if (!reader.source().is_live() || taken.views.empty()) throw;
      log::warning(fmt::format("{}; going on with the views so far", error.what()));
      return std::nullopt;
    }
  }

  void announce(const ViewSet& taken, Duration time, bool is_live) const {
    const std::vector<std::string> edges = taken.unreached_edges();
    log::note(fmt::format(
        "view {} {}: {:.0f}% of the picture is covered{}", taken.count(),
        is_live ? fmt::format("of {}", most_views_) : fmt::format("at {:.2f} s", to_seconds(time)),
        100 * taken.coverage(),
        is_live && !edges.empty() ? "; still to reach: " + join(edges) : ""));
  }

  void keep_best(ViewSet taken, const std::string& label) {
    const int found = taken.count();
    const int smeared = taken.drop_smeared();
    taken.thin_to(most_views_);
    if (taken.count() < found) {
      log::note(fmt::format("'{}': keeping {} of {} views; {} blurred or moving", label,
                            taken.count(), found, smeared));
    }
    for (const BoardView& view : taken.views) add(view);
  }

  void require_one_camera(const cv::Mat& picture, Orientation orientation,
                          const std::string& label) {
    if (all_.picture.empty()) {
      all_.picture = picture.size();
      first_label_ = label;
      orientation_ = orientation;
    }
    if (orientation != orientation_) {
      throw Error(
          fmt::format("'{}' and '{}' are tagged as turned differently; hold the camera one "
                      "way up, or add --set input.auto_rotate=false",
                      first_label_, label));
    }
    if (picture.size() != all_.picture) {
      throw Error(fmt::format("'{}' is {}, but {} {}; a calibration is for one camera at one size",
                              label, size_text(picture.size()),
                              label == first_label_ ? "it began as" : "'" + first_label_ + "' is",
                              size_text(all_.picture)));
    }
  }

  /// A user in front of a camera would otherwise wave the board for ever.
  void look_for_trouble(const cv::Mat& picture, Duration time, bool is_live, const ViewSet& taken) {
    if (time < next_check_) return;
    next_check_ = time + kCheckInterval;
    const bool has_new_doubt = board_check_.look_at(picture);
    const bool is_overdue = taken.views.empty() && time >= next_reminder_;
    if (!is_live || (!has_new_doubt && !is_overdue)) return;
    next_reminder_ = time + kReminderInterval;
    log::warning(why_no_view());
  }

  std::string why_no_view() const {
    if (const std::optional doubt = board_check_.doubt()) return *doubt;
    if (has_seen_board_) return "the board has not kept still; hold it for a moment in each place";
    return fmt::format(
        "no board of {} inner corners was found; all of it must be in the picture, "
        "with a white margin, and --board counts the points where four squares meet",
        size_text(all_.board));
  }

  ViewSet all_;
  BoardCheck board_check_;
  int most_views_;
  std::stop_token stop_;
  std::string first_label_;
  Orientation orientation_;
  std::vector<std::string> omissions_;
  bool has_seen_board_ = false;  ///< In a video.
  Duration next_check_{};
  Duration next_reminder_{};
};

}  // namespace

Collection collect_views(const std::vector<Input>& inputs, cv::Size board, int most_views,
                         const std::stop_token& stop) {
  return Collector(board, most_views, stop).collect(inputs);
}

}  // namespace edgepipe::calibrate
