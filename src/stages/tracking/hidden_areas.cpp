#include "stages/tracking/hidden_areas.hpp"

#include <cmath>

#include "stages/tracking/boxes.hpp"

namespace edgepipe {
namespace {

// Distances are in sizes of a box, and speeds in those each second. A runner's face has 25.
constexpr double kFastest = 25;
constexpr double kFastestFollowed = 10;  ///< A faster object leaves a trail of hidden places.
constexpr double kSwerve = 20;  ///< The change of speed in a second, as when a walker turns round.
constexpr double kWalking = 5;  ///< For one that has come or gone between two looks.
constexpr double kHeldDrift = 1;
constexpr double kLongestCourse =
    0.5;  ///< Seconds for which one that is not found may go straight on.

constexpr std::size_t kMostMisses = 4;
constexpr double kCostOfMiss = 0.3;

struct Sighting {
  Bounds box;
  double time;        ///< In seconds after the frame.
  double since_look;  ///< From the look before, and to the look after.
  double until_look;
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
        const double time = to.time - from.time;
        if (distance <=
            0.5 + kFastestFollowed * (misses == 0 ? time : std::min(time, kLongestCourse)))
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

/// Its box, and where that would be at this time if it went on as between it and `other`.
Bounds along_course(const Sighting& sighting, const Sighting* other, double time) {
  Bounds area = sighting.box;
  if (other == nullptr || other->time == sighting.time) return area;
  const double share = (time - sighting.time) / (other->time - sighting.time);
  const auto edge = [&](double Bounds::* side) {
    return sighting.box.*side + share * (other->box.*side - sighting.box.*side);
  };
  area.include(
      {edge(&Bounds::left), edge(&Bounds::top), edge(&Bounds::right), edge(&Bounds::bottom)});
  return area;
}

/// Their courses count too, since two objects that pass each other may have been taken for two that
/// stay.
Bounds area_between(const Sighting& from, const Sighting& to, double margin) {
  Bounds area = along_course(from, from.previous, 0);
  area.include(along_course(to, to.next, 0));
  const double reach = margin + kSwerve / 2 * -from.time * to.time;
  return area.widened(reach * std::max(from.width(), to.width()),
                      reach * std::max(from.height(), to.height()));
}

/// For an object's last sighting before the frame, or its first after. One without a course may be
/// too fast to follow, and be the nearest of the `others`, which are those on the far side.
Bounds area_around(const Sighting& end, const std::vector<const Sighting*>& others, double margin) {
  const bool is_last = end.time < 0;
  const double age = std::abs(end.time);
  const double unwatched = std::min(age, is_last ? end.until_look : end.since_look);
  const double course = std::min(age, unwatched + kLongestCourse);
  const Sighting* neighbour = is_last ? end.previous : end.next;
  Bounds area = along_course(end, neighbour, end.time + (is_last ? course : -course));
  const double reach = margin + kHeldDrift * age + unwatched * (kWalking + kSwerve / 2 * unwatched);
  area = area.widened(reach * end.width(), reach * end.height());
  if (neighbour != nullptr) return area;

  const Sighting* nearest = nullptr;
  double least = INFINITY;
  for (const Sighting* other : others) {
    const double distance = distance_between(end, *other);
    if (distance >= least || distance > 1 + kFastest * std::abs(other->time - end.time)) continue;
    nearest = other;
    least = distance;
  }
  if (nearest != nullptr)
    area.include(nearest->box.widened(margin * nearest->width(), margin * nearest->height()));
  return area;
}

std::vector<Bounds> areas_among(const std::vector<Look>& looks, double margin) {
  std::vector<Bounds> areas;
  std::vector<const Sighting*> lasts;
  std::vector<const Sighting*> firsts;
  for (const Look& look : looks) {
    for (const Sighting& each : look) {
      if (each.time == 0)
        areas.push_back(each.box.widened(margin * each.width(), margin * each.height()));
      if (each.time > 0 && each.previous == nullptr) firsts.push_back(&each);
      if (each.time >= 0) continue;
      if (each.next == nullptr) {
        lasts.push_back(&each);
      } else if (each.next->time > 0) {
        areas.push_back(area_between(each, *each.next, margin));
      }
    }
  }
  for (const Sighting* last : lasts) areas.push_back(area_around(*last, firsts, margin));
  for (const Sighting* first : firsts) areas.push_back(area_around(*first, lasts, margin));
  return areas;
}

std::optional<Doubt> doubt_at(std::span<const Result> results, Duration time, Duration lookahead) {
  const auto start = [](const Result& result) { return result.time.start; };
  const auto after = std::ranges::upper_bound(results, time, {}, start);
  const auto next = std::ranges::lower_bound(results, time, {}, start);
  if (after == results.begin()) return Doubt::not_begun;
  const Result& last = *std::prev(after);
  if (!std::holds_alternative<Objects>(last.value)) return Doubt::failure;
  if (next == results.end()) return Doubt::late;
  if (!std::holds_alternative<Objects>(next->value)) return Doubt::failure;
  if (time - last.time.start > last.time.duration + lookahead) return Doubt::late;
  return std::nullopt;
}

}  // namespace

std::variant<std::vector<Bounds>, Doubt> areas_to_hide(std::span<const Result> results,
                                                       Duration time, const HidingRules& rules) {
  if (const std::optional doubt = doubt_at(results, time, rules.lookahead)) return *doubt;
  const auto time_of = [&](std::size_t index) {
    return to_seconds(results[std::min(index, results.size() - 1)].time.start - time);
  };
  std::vector<Look> looks;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto* objects = std::get_if<Objects>(&results[i].value);
    if (objects == nullptr) continue;
    if (objects->size() > HidingRules::kMostObjects) return Doubt::crowd;
    const double since_look = i > 0 ? time_of(i) - time_of(i - 1) : 0;
    Look& look = looks.emplace_back();
    for (const Object& object : *objects)
      look.push_back({object.bounds, time_of(i), since_look, time_of(i + 1) - time_of(i)});
  }
  link_sightings(looks);
  return areas_among(looks, rules.margin);
}

}  // namespace edgepipe
