#pragma once

#include <string>

#include "kernels/composition/mix.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// Of two pictures' planes, which have the same shapes.
BufferIds mixed(Recipe& recipe, const std::string& operation, const BufferIds& first,
                const BufferIds& second, const kernels::PerPlane<kernels::Mix>& weights);

BufferId mixed(Recipe& recipe, const std::string& operation, BufferId first, BufferId second,
               const kernels::Mix& weights);

}  // namespace edgepipe
