#pragma once

#include <string>
#include <vector>

#include "stages/support/recipe.hpp"

namespace edgepipe {

/// For stages that change red, green and blue.
inline const std::vector kColorFormats{PixelFormat::nv12, PixelFormat::rgba};

/// Sends a picture of those formats through a buffer of `kernels::Curves`.
Picture through_curves(Recipe& recipe, const Picture& source, BufferId curves);

}  // namespace edgepipe
