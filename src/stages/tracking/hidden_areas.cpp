#include "stages/tracking/hidden_areas.hpp"

#include <cmath>

#include "stages/tracking/boxes.hpp"

namespace edgepipe {
namespace {

// Distances are in sizes of a box, and speeds in those each second. A runner's face has 25.
constexpr double kFastest = 25;
constexpr double kFastestFollowed = 10;  ///< A faster object leaves a trail of hidden places.
constexpr double kUnseenDrift = 1;

constexpr std::size_t kMostMisses = 4;
constexpr double kCostOfMiss = 0.3;

struct Sighting {
  Bounds box;
  double time;  ///< In seconds after the frame.
  const Sighting* previous = nullptr;
  const Sighting* next = nullptr;

  double width() const { return std::max(box.width(), 1e-3); }
  double height() const { return std::max(box.height(), 1e-3); }
};

using Look = std::vector<Sighting>;

/// How far the edge that moves most is from one to the other.
double distance_between(const Sighting& from, const Sighting& to) {
  const Bounds& a = from.box;
  const Bounds& b = to.box;
  const double across = std::max(std::abs(a.left - b.left), std::abs(a.right - b.right));
  const double down = std::max(std::abs(a.top - b.top), std::abs(a.bottom - b.bottom));
  return std::max(across / std::min(from.width(), to.width()),
                  down / std::min(from.height(), to.height()));
}

/// Joins the sightings that are likely of one object, the nearest first.
void link_sightings(std::vector<Look>& looks) {
  struct Step {
    double cost;
    Sighting* from;
    Sighting* to;
  };
  std::vector<Step> steps;
  const auto add_steps = [&](Look& earlier, Look& later, std::size_t misses) {
    for (Sighting& from : earlier) {
      for (Sighting& to : later) {
        const double distance = distance_between(from, to);
        if (distance <= 0.5 + kFastestFollowed * std::min(to.time - from.time, 0.5))
          steps.push_back({distance + kCostOfMiss * static_cast<double>(misses), &from, &to});
      }
    }
  };
  for (std::size_t first = 0; first < looks.size(); ++first) {
    for (std::size_t misses = 0; misses <= kMostMisses && first + misses + 1 < looks.size();
         ++misses)
      add_steps(looks[first], looks[first + misses + 1], misses);
  }
  std::ranges::stable_sort(steps, {}, &Step::cost);
  for (const auto& [cost, from, to] : steps) {
    if (from->next != nullptr || to->previous != nullptr) continue;
    from->next = to;
    to->previous = from;
  }
}

/// All the way from one to the other, and as far as it may have strayed while it was unseen.
Bounds way_between(const Sighting& from, const Sighting& to, double margin) {
  const double reach = margin + kUnseenDrift * std::min(std::abs(from.time), std::abs(to.time));
  Bounds both = from.box;
  both.include(to.box);
  return both.widened(reach * std::max(from.width(), to.width()),
                      reach * std::max(from.height(), to.height()));
}

/// For an object's last sighting before the frame, or its first after. It may be too fast to
/// follow, and be the nearest of the `others`, which are those on the far side.
Bounds area_around(const Sighting& end, const std::vector<const Sighting*>& others, double margin) {
  const Sighting* nearest = &end;
  double least = INFINITY;
  for (const Sighting* other : others) {
    const double distance = distance_between(end, *other);
    if (distance >= least || distance > 1 + kFastest * std::abs(other->time - end.time)) continue;
    nearest = other;
    least = distance;
  }
  Bounds area = way_between(end, end, margin);
  area.include(way_between(end, *nearest, margin));
  return area;
}

std::vector<Bounds> areas_among(const std::vector<Look>& looks, double margin) {
  std::vector<Bounds> areas;
  std::vector<const Sighting*> lasts;
  std::vector<const Sighting*> firsts;
  for (const Look& look : looks) {
    for (const Sighting& each : look) {
      if (each.time == 0) areas.push_back(way_between(each, each, margin));
      if (each.time > 0 && each.previous == nullptr) firsts.push_back(&each);
      if (each.time >= 0) continue;
      if (each.next == nullptr) {
        lasts.push_back(&each);
      } else if (each.next->time > 0) {
        areas.push_back(way_between(each, *each.next, margin));
      }
    }
  }
  for (const Sighting* last : lasts) areas.push_back(area_around(*last, firsts, margin));
  for (const Sighting* first : firsts) areas.push_back(area_around(*first, lasts, margin));
  return areas;
}

bool has_looked_around(std::span<const Result> results, Duration time, Duration lookahead) {
  const auto start = [](const Result& result) { return result.time.start; };
  const auto after = std::ranges::upper_bound(results, time, {}, start);
  const auto next = std::ranges::lower_bound(results, time, {}, start);
  if (after == results.begin() || next == results.end()) return false;
  const Result& last = *std::prev(after);
  return std::holds_alternative<Objects>(last.value) &&
         std::holds_alternative<Objects>(next->value) &&
         time - last.time.start <= last.time.duration + lookahead;
}

}  // namespace

std::optional<std::vector<Bounds>> areas_to_hide(std::span<const Result> results, Duration time,
                                                 const HidingRules& rules) {
  if (!has_looked_around(results, time, rules.lookahead)) return std::nullopt;
  std::vector<Look> looks;
  for (const Result& result : results) {
    const auto* objects = std::get_if<Objects>(&result.value);
    if (objects == nullptr) continue;
    if (objects->size() > HidingRules::kMostObjects) return std::nullopt;
    Look& look = looks.emplace_back();
    for (const Object& object : *objects)
      look.push_back({object.bounds, to_seconds(result.time.start - time)});
  }
  link_sightings(looks);
  return areas_among(looks, rules.margin);
}

}  // namespace edgepipe
