#pragma once

#include <fmt/core.h>

#include "kernels/filters/gaussian.hpp"
#include "stages/support/filter.hpp"

namespace edgepipe {

inline Picture blurred(Recipe& recipe, const Picture& source, const kernels::Gaussian& blur) {
  if (blur.changes_nothing()) return source;
  return filtered(recipe, fmt::format("gaussian {0}x{0}", blur.size()), source, source.format,
                  stencil(kernels::gaussian, blur));
}

}  // namespace edgepipe
