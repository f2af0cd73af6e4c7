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
    // Neither a detector's jitter nor something that passes in front is to count.
    constexpr double kSamePlace = 0.5;
    constexpr int kFramesAway = 3;
    frames_away_ = overlap(place_, box) >= kSamePlace ? 0 : frames_away_ + 1;
    if (frames_away_ < kFramesAway && place_.width() >= 0) return false;
    frames_away_ = 0;
    place_ = box;
    since_ = time;
    return true;
  }

  /// Whether it was there when it was last seen.
  bool is_in_place() const { return frames_away_ == 0; }

  Duration length_at(Duration time) const { return time - since_; }

 private:
  Bounds place_;  ///< At first it is empty.
  int frames_away_ = 0;
  Duration since_{};
};

}  // namespace edgepipe
