#pragma once

#include <string>

#include "kernels/mix.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// Of two planes of one shape.
BufferId mixed(Recipe& recipe, std::string operation, BufferId first, BufferId second,
               const kernels::Mix& weights, decltype(&kernels::mix) kernel = kernels::mix);

}  // namespace edgepipe
