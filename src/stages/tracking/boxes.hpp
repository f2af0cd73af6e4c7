#pragma once

#include "base/results.hpp"

namespace edgepipe {

struct Position {
  double x = 0;
  double y = 0;
};

/// The point of a box that says where its object is.
enum class Anchor { center, bottom };

template <>
inline constexpr std::array<std::string_view, 2> kNames<Anchor>{"center", "bottom"};

inline Position position_of(const Bounds& box, Anchor anchor) {
  return {(box.left + box.right) / 2,
          anchor == Anchor::bottom ? box.bottom : (box.top + box.bottom) / 2};
}

/// The area that two boxes share, over the area that they cover.
inline double overlap(const Bounds& first, const Bounds& second) {
  const double width = std::min(first.right, second.right) - std::max(first.left, second.left);
  const double height = std::min(first.bottom, second.bottom) - std::max(first.top, second.top);
  if (width <= 0 || height <= 0) return 0;
  const double both = first.width() * first.height() + second.width() * second.height();
  return width * height / (both - width * height);
}

/// How long an object has stayed in one place.
class Rest {
 public:
  /// Returns whether it has moved from there.
  bool see(const Bounds& box, Duration time) {
    constexpr double kSamePlace = 0.7;  // A detector's jitter leaves more of an overlap.
    if (overlap(place_, box) >= kSamePlace) return false;
    place_ = box;
    since_ = time;
    return true;
  }

  Duration length_at(Duration time) const { return time - since_; }

 private:
  Bounds place_;
  Duration since_{};
};

}  // namespace edgepipe
