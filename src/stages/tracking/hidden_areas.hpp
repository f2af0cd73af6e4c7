#pragma once

#include <span>

#include "base/results.hpp"

namespace edgepipe {

struct HidingRules {
  static constexpr std::size_t kMostObjects = 300;

  double margin;  ///< On each side, in sizes of the box.
  Duration lookahead;
};

/// Where a detector's objects may be at this time, by its results around then, which are in order.
/// Nothing if they may be anywhere: it has failed, or has not looked both before and after.
std::optional<std::vector<Bounds>> areas_to_hide(std::span<const Result> results, Duration time,
                                                 const HidingRules& rules);

}  // namespace edgepipe
