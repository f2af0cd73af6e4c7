#pragma once

#include <span>

#include "base/results.hpp"

namespace edgepipe {

struct HidingRules {
  static constexpr std::size_t kMostObjects = 300;

  double margin;  ///< On each side, in sizes of the box.
  Duration lookahead;
};

/// Why objects may be anywhere in a frame.
enum class Doubt { not_begun, late, failure, crowd };

/// Where a detector's objects may be at this time, by its results around then, which are in order.
std::variant<std::vector<Bounds>, Doubt> areas_to_hide(std::span<const Result> results,
                                                       Duration time, const HidingRules& rules);

}  // namespace edgepipe
