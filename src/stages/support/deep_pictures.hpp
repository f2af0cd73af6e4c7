#pragma once

#include "kernels/deep/gray16.hpp"
#include "keys/parameter.hpp"
#include "stages/support/recipe.hpp"

/// Steps for pictures of more than 8 bits, and for a sensor's own.
namespace edgepipe {

inline constexpr float kUsualWindowSmoothing = 0.95F;

/// A source's picture, in gray16 or a format of 8 bits, and without a `Sensor`. A mosaic's `hidden`
/// polygons are blacked out first, so that they do not reach the pixels around them.
Picture unpacked(Recipe& recipe, const Picture& source, bool maps_tones, const Polygons& hidden);

/// From gray16 to gray.
Picture windowed(Recipe& recipe, const Picture& picture, const kernels::WindowRule& rule);

}  // namespace edgepipe
