#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/frame.hpp"
#include "base/time.hpp"

/// What stages find in frames, and what happens to cameras and recordings.
namespace edgepipe {

/// In fractions of the picture.
struct Bounds {
  double left = 1;
  double top = 1;
  double right = 0;
  double bottom = 0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }

  Bounds widened(double x, double y) const { return {left - x, top - y, right + x, bottom + y}; }

  /// Its part of the picture.
  Bounds clipped() const {
    const auto clip = [](double place) { return std::clamp(place, 0.0, 1.0); };
    return {clip(left), clip(top), clip(right), clip(bottom)};
  }

  void include(const Bounds& other) {
    *this = {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
             std::max(bottom, other.bottom)};
  }
};

/// What is known of an object that is a connected area, in fractions of the picture.
struct Blob {
  double area;
  double center_x;
  double center_y;
};

struct Object {
  double score = 0;
  Bounds bounds;
  std::string label = {};                ///< Its class. What merely moves has none.
  std::int64_t id = 0;                   ///< From 1, once it is tracked.
  bool is_predicted = false;             ///< Whether this frame's detections lack it.
  std::optional<Bounds> came_from = {};  ///< In the frame that gives it its id: its first box.
  std::optional<Blob> blob = {};
};

using Objects = std::vector<Object>;

inline constexpr std::size_t kMostObjects = 1000;  ///< In one frame's detections.
inline constexpr std::size_t kLongestClass = 100;  ///< In bytes.

/// What a detector gives for a frame that it could not look at. To host stages that is no objects.
struct Failure {
  std::string cause;
  bool ends_file = false;  ///< Whether only a live pipeline goes on.
};

struct Brightness {
  double mean = 0;
  int min = 0;
  int max = 0;
  std::map<int, int> percentiles;
  std::vector<std::uint64_t> bins;
};

struct Threshold {
  int level;
};

/// Where a resized picture has the points of the whole one.
struct Placement {
  double scale_x, scale_y, offset_x, offset_y;
};

/// A turn, a scaling and a shift: (x, y) goes to (a x - b y + dx, b x + a y + dy). It counts from
/// the picture's middle, in heights of a pixel.
struct Movement {
  double a = 1;
  double b = 0;
  double dx = 0;
  double dy = 0;
  bool is_unknown = false;  ///< As after a cut.
};

/// The pinhole camera that would have taken a corrected picture.
struct Projection {
  std::string model;
  int width, height;
  double fx, fy, cx, cy;
};

/// How a stage's events stand at one frame. It tells all, so some may be dropped on their way.
struct Activity {
  struct Span {
    Duration from;
    Duration to;
  };

  std::optional<Span> latest = {};  ///< Of the latest event, so far.
  bool is_ongoing = false;
  Duration next_from{};      ///< No later event will be found to start before this.
  std::int64_t forward = 0;  ///< A line's crossings so far.
  std::int64_t back = 0;
};

/// A file of a recording that has gone ahead of its `max_age`.
struct Deletion {
  enum class Cause { max_disk, disk_full };

  std::filesystem::path file;
  std::uint64_t bytes;
  Cause cause;
  std::optional<Date> start = {};  ///< If it was named by that.
};

struct Crossing {
  bool is_forward;
  std::int64_t forward;  ///< How many have crossed that way, with this one.
  std::int64_t back;

  const char* direction() const { return is_forward ? "forward" : "back"; }
};

struct Event {
  enum class Kind { start, end, up, down, deleted, cross, failed, disk_full, alarm, recovered };

  Kind kind;
  std::optional<Date> date = {};          ///< Of a live source's.
  std::optional<Object> object = {};      ///< At a start the latest, and at an end all together.
  std::optional<Duration> duration = {};  ///< At an end.
  std::string error = {};                 ///< Why a camera is down, or an output in trouble.
  std::optional<Deletion> deletion = {};
  std::optional<Crossing> crossing = {};
  std::string camera = {};    ///< Of a live one: the source or junction whose picture it is about.
  std::string pipeline = {};  ///< In the service.

  bool is_of_output() const { return kind == Kind::deleted || kind >= Kind::failed; }
};

/// A camera, stage or output that gives events, and how it stands.
struct EventSource {
  enum class Kind { camera, motion, zone, line, output };

  std::string name;
  Kind kind;
  std::string camera;
  std::string device = {};  ///< The same, or the main stream that this camera is another of.
  std::uint64_t masks = 0;  ///< Changes with what is hidden of the camera.
  std::optional<Event> latest = {};
};

template <>
inline constexpr std::array<std::string_view, 2> kNames<Deletion::Cause>{"max_disk", "disk_full"};
template <>
inline constexpr std::array<std::string_view, 10> kNames<Event::Kind>{
    "start", "end", "up", "down", "deleted", "cross", "failed", "disk_full", "alarm", "recovered"};
template <>
inline constexpr std::array<std::string_view, 5> kNames<EventSource::Kind>{
    "camera", "motion", "zone", "line", "output"};

using ResultValue = std::variant<Objects, Failure, Brightness, Threshold, Placement, Movement,
                                 Projection, Activity, Event>;

/// A stage gives at most one for each frame, besides any events. It may be of an earlier frame.
struct Result {
  std::string name;  ///< Of the stage, source or output that gives it.
  FrameTime time;
  ResultValue value;

  const Event* event() const { return std::get_if<Event>(&value); }

  /// Whether the next is long overdue at this age.
  bool is_stale_after(Duration age) const { return age > time.duration + std::chrono::seconds(1); }
};

}  // namespace edgepipe
