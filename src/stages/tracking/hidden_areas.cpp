#include "stages/tracking/hidden_areas.hpp"

#include <cmath>
#include <ranges>

#include "stages/tracking/boxes.hpp"

namespace edgepipe {
namespace {

constexpr double kStillThere = 0.4;  ///< The overlap at which two boxes are taken for one object's.

// In sizes of its box each second. A runner's face moves by 25.
constexpr double kFastest = 25;
constexpr double kUnseenDrift = 1;

struct Sighting {
  Bounds box;
  double age;  ///< In seconds from the frame, either way.
  bool is_paired = false;

  double width() const { return std::max(box.width(), 1e-3); }
  double height() const { return std::max(box.height(), 1e-3); }
};

using Sightings = std::vector<Sighting>;

/// Of each object on one side of the frame, the sighting that is nearest to it. The results begin
/// there. Nothing if there are too many.
template <typename Results>
std::optional<Sightings> nearest_sightings(const Results& results, Duration time) {
  Sightings kept;
  std::vector<Bounds> nearer;
  for (const Result& result : results) {
    const auto* objects = std::get_if<Objects>(&result.value);
    if (objects == nullptr) continue;
    if (objects->size() > HidingRules::kMostObjects) return std::nullopt;
    for (const Sighting& sighting : kept) nearer.push_back(sighting.box);
    for (const Object& object : *objects) {
      const auto is_same = [&](const Bounds& box) {
        return overlap(box, object.bounds) >= kStillThere;
      };
      if (std::ranges::none_of(nearer, is_same))
        kept.push_back({object.bounds, std::abs(to_seconds(result.time.start - time))});
    }
    if (kept.size() > 2 * HidingRules::kMostObjects) return std::nullopt;
    nearer.clear();
    for (const Object& object : *objects) nearer.push_back(object.bounds);
  }
  return kept;
}

/// In sizes of the first.
double distance_between(const Sighting& from, const Sighting& to) {
  const Position a = position_of(from.box, Anchor::center);
  const Position b = position_of(to.box, Anchor::center);
  return std::max(std::abs(a.x - b.x) / from.width(), std::abs(a.y - b.y) / from.height());
}

/// All the way from one to the other.
Bounds way_between(const Sighting& from, const Sighting& to, double margin) {
  Bounds both = from.box;
  both.include(to.box);
  return both.widened(margin * std::max(from.width(), to.width()),
                      margin * std::max(from.height(), to.height()));
}

/// One that is not in its place on the other side may have gone to the nearest that is new there.
Bounds area_of_unpaired(const Sighting& sighting, const Sightings& others, double margin) {
  const Sighting* nearest = nullptr;
  for (const Sighting& other : others) {
    const double distance = distance_between(sighting, other);
    if (other.is_paired || distance > 1 + kFastest * (sighting.age + other.age)) continue;
    if (nearest == nullptr || distance < distance_between(sighting, *nearest)) nearest = &other;
  }
  Bounds area = way_between(sighting, sighting, margin + kUnseenDrift * sighting.age);
  if (nearest != nullptr) area.include(way_between(sighting, *nearest, margin));
  return area;
}

std::vector<Bounds> areas_between(Sightings& before, Sightings& after, double margin) {
  std::vector<Bounds> areas;
  for (Sighting& early : before) {
    Bounds area;
    for (Sighting& late : after) {
      if (overlap(early.box, late.box) < kStillThere) continue;
      early.is_paired = late.is_paired = true;
      area.include(way_between(early, late, margin));
    }
    if (early.is_paired) areas.push_back(area);
  }
  for (const auto& [side, others] : {std::pair{&before, &after}, {&after, &before}}) {
    for (const Sighting& sighting : *side) {
      if (!sighting.is_paired) areas.push_back(area_of_unpaired(sighting, *others, margin));
    }
  }
  return areas;
}

}  // namespace

std::optional<std::vector<Bounds>> areas_to_hide(std::span<const Result> results, Duration time,
                                                 const HidingRules& rules) {
  const auto start = [](const Result& result) { return result.time.start; };
  const std::span past(results.begin(), std::ranges::upper_bound(results, time, {}, start));
  const std::span future(std::ranges::lower_bound(results, time, {}, start), results.end());
  if (past.empty() || future.empty()) return std::nullopt;
  const Result& last = past.back();
  if (!std::holds_alternative<Objects>(last.value) ||
      !std::holds_alternative<Objects>(future.front().value) ||
      time - last.time.start > last.time.duration + rules.lookahead)
    return std::nullopt;

  const std::vector<std::reference_wrapper<const Result>> backward(past.rbegin(), past.rend());
  std::optional before = nearest_sightings(backward, time);
  std::optional after = nearest_sightings(future, time);
  if (!before || !after) return std::nullopt;
  return areas_between(*before, *after, rules.margin);
}

}  // namespace edgepipe
