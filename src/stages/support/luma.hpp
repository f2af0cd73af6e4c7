#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "keys/parameter.hpp"
#include "stages/support/recipe.hpp"

/// Steps on a picture's first plane that several stages are built from.
namespace edgepipe {

/// A constant `kernels::LookupTable`.
BufferId add_table(Recipe& recipe, const std::function<std::uint8_t(int level)>& value_of);

/// Sends luma through a table. The other planes are shared.
Picture map_luma(Recipe& recipe, const Picture& picture, BufferId table, std::string operation);

/// Likewise one plane, of 1 or 2 channels.
BufferId map_plane(Recipe& recipe, BufferId plane, BufferId table, std::string operation);

/// Returns the buffer of a `kernels::Histogram`. Stages that count the same plane share one.
BufferId count_luma(Recipe& recipe, const Picture& picture);

/// Declares `smoothing`, for stages whose tables follow the picture.
Parameter smoothing_parameter();

/// Tables that follow these slowly, so that the picture does not flicker.
BufferId smooth_over_time(Recipe& recipe, BufferId tables, double smoothing);

}  // namespace edgepipe
