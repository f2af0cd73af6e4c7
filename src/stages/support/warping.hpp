#pragma once

#include <optional>

#include "kernels/geometry/remap.hpp"
#include "kernels/geometry/reorient.hpp"
#include "keys/parameter.hpp"
#include "stages/support/calibration.hpp"
#include "stages/support/recipe.hpp"

/// Steps that move pixels about. Each takes a picture of any format.
namespace edgepipe {

Parameter border_color_parameter();

/// `source_of` says where each pixel comes from. It must be smooth.
Picture remapped(Recipe& recipe, const Picture& picture,
                 const std::function<kernels::Point(kernels::Point)>& source_of,
                 const Color::Rgb& border);

bool is_invertible(const Matrix3& matrix);

/// Takes four points to four others, no three of which lie on a line.
Matrix3 homography_between(const std::array<kernels::Point, 4>& from,
                           const std::array<kernels::Point, 4>& to);

/// `matrix` takes the picture's pixels to those of the result.
Picture warped(Recipe& recipe, const Picture& picture, const Matrix3& matrix, int width, int height,
               const Color::Rgb& border);

Picture reoriented(Recipe& recipe, const Picture& picture, kernels::Orientation orientation);

}  // namespace edgepipe
