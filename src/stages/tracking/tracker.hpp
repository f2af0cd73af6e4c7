#pragma once

#include <functional>
#include <map>

#include "stages/tracking/box_filter.hpp"
#include "stages/tracking/boxes.hpp"

namespace edgepipe {

/// Follows objects from frame to frame by their boxes alone, whatever their classes.
class Tracker {
 public:
  struct Settings {
    double confidence = 0;  ///< A lower score can continue a track, but not begin one.
    int min_frames = 0;
    Duration memory{};
  };

  /// How long an object is remembered that was at rest when it was last seen.
  static constexpr std::chrono::minutes kMemoryAtRest{10};

  static constexpr std::size_t kMostTracks = 4 * kMostObjects;

  /// Takes a frame's detections, and gives its confirmed objects.
  Objects update(Objects detections, Duration time, const Settings& settings);

 private:
  struct Track {
    BoxFilter filter;
    Bounds first;
    Bounds expected = {};  ///< In this frame.
    Object latest = {};    ///< Its detection.
    std::int64_t id = 0;   ///< Zero until it is confirmed.
    Rest rest = {};
    std::map<std::string, double> votes = {};  ///< The sum of its scores, by class.
    Duration seen_at{};
    int sightings = 0;
    int misses = 0;  ///< Since the latest sighting.

    void see(const Object& detection, Duration time);
    bool is_at_rest() const;
    Object as_object() const;
  };

  /// How well a detection fits a track; zero if it cannot be that track's.
  using Fit = std::function<double(const Track&, const Object&)>;

  /// Gives detections to the tracks that have none yet, best fit first, and moves them to `taken`.
  void match(Objects& detections, Objects& taken, Duration time, const Fit& fit);

  double doubt_of(const Bounds& box, const Track& taker) const;
  void begin_tracks(Objects detections, Objects taken, double confidence);

  /// Gives ids to those that are due one, and returns the objects of this frame.
  Objects confirm(int min_frames);

  void forget(Duration time, Duration memory);

  std::vector<Track> tracks_;
  Duration now_{};
  std::int64_t last_id_ = 0;
};

}  // namespace edgepipe
