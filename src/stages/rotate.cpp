#include <cmath>
#include <numbers>

#include "stages/support/stage.hpp"
#include "stages/support/warping.hpp"

namespace edgepipe {
namespace {

/// About the centre, as the picture is shown.
Matrix3 rotation(double degrees, const VideoFormat& format) {
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const double y_to_x = -sine / format.pixel_aspect.value();
  const double x_to_y = sine * format.pixel_aspect.value();
  const double x = (format.width - 1) / 2.0;
  const double y = (format.height - 1) / 2.0;
  return {{{cosine, y_to_x, x - cosine * x - y_to_x * y},
           {x_to_y, cosine, y - x_to_y * x - cosine * y},
           {0, 0, 1}}};
}

Stage configure_rotate(const Arguments& arguments) {
  const double degrees = std::fmod(arguments.get<double>("angle") + 360, 360);
  return [degrees, border = arguments.color("color")](Recipe& recipe, const Picture& input) {
    if (degrees == 0) return input;
    if (std::fmod(degrees, 90) == 0)
      return reoriented(recipe, input,
                        Orientation::of_quarter_turns(static_cast<int>(degrees / 90)));
    return warped(recipe, input, rotation(degrees, input.format), input.format.width,
                  input.format.height, border);
  };
}

const StageRegistration kRotateStage({
    .name = "rotate",
    .summary = "Turns the picture clockwise.",
    .details = "Acts on every plane. A multiple of 90 degrees loses nothing, and equals OpenCV's "
               "rotate. Any other angle keeps the picture's size, cuts its corners off, and is "
               "sampled as in warp.",
    .example = "angle: 90",
    .parameters =
        {
            {"angle", Number{-360, 360}, {}, "In degrees. Negative is anticlockwise.", true},
            border_color_parameter(),
        },
    .configure = configure_rotate,
    .moves_things = always,
});

}  // namespace
}  // namespace edgepipe
