#include "stages/tracking/tracker.hpp"

#include <tuple>
#include <utility>

namespace edgepipe {
namespace {

constexpr double kLeastFit = 0.3;
constexpr double kCloseOverlap = 0.5;

/// Detectors suppress each class by itself, so a van may come as a car and as a truck.
constexpr double kSameObject = 0.7;

constexpr std::chrono::seconds kLeastRest{3};

/// A missed object is still given for this long, where it is expected.
constexpr std::chrono::milliseconds kLongestPrediction{200};

constexpr std::size_t kMostClasses = 32;

double at_least(double least, double fit) { return fit >= least ? fit : 0; }

/// The filter overshoots when an object stops short, which must not carry that over a line.
Bounds kept_near(const Bounds& box, const Bounds& seen) {
  constexpr double kLeeway = 0.05;
  const auto near = [](double edge, double seen_edge, double size) {
    return std::clamp(edge, seen_edge - kLeeway * size, seen_edge + kLeeway * size);
  };
  return {near(box.left, seen.left, seen.width()), near(box.top, seen.top, seen.height()),
          near(box.right, seen.right, seen.width()), near(box.bottom, seen.bottom, seen.height())};
}

double likeness(double first, double second) {
  return std::min(first, second) / std::max({first, second, 1e-9});
}

bool is_inside(const Bounds& box) {
  return box.left > 0 && box.top > 0 && box.right < 1 && box.bottom < 1;
}

}  // namespace

void Tracker::Track::see(const Object& detection, Duration time) {
  rest.see(filter.box(), time);
  if (votes.size() < kMostClasses || votes.contains(detection.label))
    votes[detection.label] += detection.score;
  latest = detection;
  seen_at = time;
  sightings += id == 0 ? 1 : 0;
  misses = 0;
}

bool Tracker::Track::is_at_rest() const {
  return id != 0 && rest.is_in_place() && rest.length_at(seen_at) >= kLeastRest;
}

Object Tracker::Track::as_object() const {
  const auto best = std::ranges::max_element(votes, {}, &decltype(votes)::value_type::second);
  const Bounds box = misses > 0 ? filter.box() : kept_near(filter.box(), latest.bounds);
  return {latest.score, box.clipped(), best->first, id, /*is_predicted=*/misses > 0};
}

/// Where objects overlap, a box may be of either or of both.
double Tracker::doubt_of(const Bounds& box, const Track& taker) const {
  double most = 0;
  for (const Track& other : tracks_) {
    if (&other != &taker && other.id != 0) most = std::max(most, overlap(other.expected, box));
  }
  return 1 + 2 * most;
}

void Tracker::match(Objects& detections, Objects& taken, Duration time, const Fit& fit) {
  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  for (std::size_t track = 0; track < tracks_.size(); ++track) {
    const Bounds expected = tracks_[track].expected.clipped();
    for (std::size_t found = 0; found < detections.size() && tracks_[track].misses > 0; ++found) {
      const double value = fit(tracks_[track], detections[found]);
      const double widths = likeness(expected.width(), detections[found].bounds.width());
      const double heights = likeness(expected.height(), detections[found].bounds.height());
      // What is partly hidden keeps its width or its height; one who passes in front has neither.
      if (value * std::max(widths, heights) < kLeastFit) continue;
      // An object's height changes less than its width.
      pairs.emplace_back(-value * heights * heights, track, found);
    }
  }
  std::ranges::sort(pairs);
  std::vector<bool> is_taken(detections.size());
  for (const auto& [order, track, found] : pairs) {
    if (is_taken[found] || tracks_[track].misses == 0) continue;
    const Bounds& box = detections[found].bounds;
    tracks_[track].filter.correct(box, doubt_of(box, tracks_[track]));
    tracks_[track].see(detections[found], time);
    is_taken[found] = true;
  }
  Objects left;
  for (std::size_t found = 0; found < detections.size(); ++found)
    (is_taken[found] ? taken : left).push_back(std::move(detections[found]));
  detections = std::move(left);
}

/// A track that was seen in the latest frame stays, however rare frames are.
void Tracker::forget(Duration time, Duration memory) {
  std::erase_if(tracks_, [&](const Track& track) {
    if (track.id == 0) return track.misses > 1;
    if (track.misses == 0) return false;
    if (track.is_at_rest()) return time - track.seen_at > kMemoryAtRest;
    // Or the next to come in there would get its id.
    const auto [x, y] = position_of(track.filter.box(), Anchor::center);
    return time - track.seen_at > memory || !is_inside({x, y, x, y});
  });
  if (tracks_.size() <= kMostTracks - kMostObjects) return;
  std::ranges::stable_sort(tracks_, std::greater{}, &Track::seen_at);
  tracks_.erase(tracks_.begin() + (kMostTracks - kMostObjects), tracks_.end());
}

Objects Tracker::update(Objects detections, Duration time, const Settings& settings) {
  const double seconds = to_seconds(time - std::exchange(now_, time));
  forget(time, settings.memory);
  for (Track& track : tracks_) {
    if (track.misses == 0 || !track.is_at_rest()) track.filter.advance(seconds);
    track.expected = track.filter.box();
    ++track.misses;
  }

  const auto is_sure = [&](const Object& found) { return found.score >= settings.confidence; };
  const auto is_dormant = [&](const Track& track) {
    return track.misses > 1 && time - track.seen_at > settings.memory;
  };
  Objects taken;
  // Confirmed tracks choose first, among the sure detections that lie where they are expected.
  match(detections, taken, time, [&](const Track& track, const Object& found) {
    if (track.id == 0 || is_dormant(track) || !is_sure(found)) return 0.0;
    return overlap(track.expected, found.bounds);
  });
  // What is fast, or has been hidden, may be further off.
  match(detections, taken, time, [&](const Track& track, const Object& found) {
    if (is_dormant(track) || !is_sure(found)) return 0.0;
    const BoxFilter& filter = track.filter;
    return overlap(filter.widened(track.expected), filter.widened(found.bounds));
  });
  // What is partly hidden has a low score.
  match(detections, taken, time, [&](const Track& track, const Object& found) {
    if (is_dormant(track)) return 0.0;
    return at_least(kCloseOverlap, overlap(track.expected, found.bounds));
  });
  // Last, so that a newcomer who has walked to a parked object's place is not taken for it.
  match(detections, taken, time, [&](const Track& track, const Object& found) {
    return is_dormant(track) ? at_least(kSameObject, overlap(track.expected, found.bounds)) : 0.0;
  });

  begin_tracks(std::move(detections), std::move(taken), settings.confidence);
  return confirm(settings.min_frames);
}

void Tracker::begin_tracks(Objects detections, Objects taken, double confidence) {
  std::ranges::stable_sort(detections, std::greater{}, &Object::score);
  for (const Object& found : detections) {
    const auto is_same = [&](const Object& other) {
      return overlap(found.bounds, other.bounds) >= kSameObject;
    };
    if (found.score < confidence || std::ranges::any_of(taken, is_same)) continue;
    tracks_.push_back({BoxFilter(found.bounds), found.bounds});
    tracks_.back().see(found, now_);
    taken.push_back(found);
  }
}

Objects Tracker::confirm(int min_frames) {
  Objects confirmed;
  for (Track& track : tracks_) {
    const bool is_new = track.id == 0 && track.sightings >= min_frames;
    if (is_new) track.id = ++last_id_;
    // One that is missed at the edge has more likely left.
    const bool is_expected =
        now_ - track.seen_at <= kLongestPrediction && is_inside(track.filter.box());
    if (track.id == 0 || (track.misses > 0 && !is_expected)) continue;
    confirmed.push_back(track.as_object());
    if (is_new) confirmed.back().came_from = track.first;
  }
  std::ranges::sort(confirmed, {}, &Object::id);
  return confirmed;
}

}  // namespace edgepipe
