#pragma once

#include <vector>

#include "base/results.hpp"

namespace edgepipe {

/// Finds, in the marks of `kernels::mark_motion`, the connected areas that are unlike the
/// background, large enough, and moving, as one object. Only the cells that are true in `watched`
/// count.
Objects find_moving_things(const ConstPlane& marks, const std::vector<bool>& watched,
                           double min_area);

}  // namespace edgepipe
