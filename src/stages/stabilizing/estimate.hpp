#pragma once

#include "base/results.hpp"

namespace edgepipe {

/// How the fine picture of `kernels::match_blocks` lies in the whole one.
struct MatchedPicture {
  PlaneShape coarse;
  double pixel_width;  ///< Of the fine picture, in a `Movement`'s units.
  double pixel_height;
};

/// The `Movement` that takes most blocks to where they were in the frame before. It is unknown if
/// too few agree.
Movement estimate_movement(const ConstPlane& fine_costs, const MatchedPicture& picture);

}  // namespace edgepipe
