#include "kernels/resize.hpp"

#include <cmath>

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

/// The side that keeps the picture's shape. It is even, as video encoders need.
int matching_side(int side, int other_side, int new_other_side, const char* given_key) {
  const double exact = static_cast<double>(side) * new_other_side / other_side;
  if (exact > kMaxPictureSide) {
    throw ArgumentError(
        given_key, fmt::format("the other side would be {:.0f} pixels, and the limit is {}", exact,
                               kMaxPictureSide));
  }
  return 2 * std::max(1, static_cast<int>(std::lround(exact / 2)));
}

void add_area_step(Recipe& recipe, const Picture& source, const Picture& target) {
  const auto run = [](const Launch& launch) {
    for (std::size_t i = 0; i < launch.out.size(); ++i) {
      kernels::resize_area(launch.stream, launch.in[i], launch.out[i]);
    }
  };
  recipe.add_step({"resize area", Access::gather, source.planes, target.planes, run});
}

void add_bilinear_step(Recipe& recipe, const Picture& source, const Picture& target) {
  BufferIds planes_then_taps = source.planes;
  for (std::size_t i = 0; i < source.planes.size(); ++i) {
    const auto taps =
        kernels::bilinear_taps(plane_shapes(source.format)[i], plane_shapes(target.format)[i]);
    planes_then_taps.push_back(recipe.add_constant(taps.data(), taps.size()));
  }
  const auto run = [](const Launch& launch) {
    for (std::size_t i = 0; i < launch.out.size(); ++i) {
      kernels::resize_bilinear(launch.stream, launch.in[i], launch.out[i],
                               launch.in_as<kernels::BilinearTap>(launch.out.size() + i));
    }
  };
  recipe.add_step({"resize bilinear", Access::gather, planes_then_taps, target.planes, run});
}

Stage configure(const Arguments& arguments) {
  const int width = arguments.find<int>("width").value_or(0);
  const int height = arguments.find<int>("height").value_or(0);
  if (width == 0 && height == 0)
    throw ArgumentError("width", "resize needs a width, a height or both");
  const auto add_step =
      arguments.get<std::string>("method") == "area" ? add_area_step : add_bilinear_step;

  return [=](Recipe& recipe, const Picture& input) {
    Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    const VideoFormat& from = source.format;
    VideoFormat to = from;
    to.width = width != 0 ? width : matching_side(from.width, from.height, height, "height");
    to.height = height != 0 ? height : matching_side(from.height, from.width, width, "width");
    if (to == from) return source;
    Picture target = recipe.add_picture(to);
    add_step(recipe, source, target);
    return target;
  };
}

const StageRegistration kRegistration({
    .name = "resize",
    .summary = "Scales the picture.",
    .details =
        "Acts on every plane. A pixel's centre is at its index plus one half, as in OpenCV. "
        "bilinear equals INTER_LINEAR_EXACT. area is the exact mean of what each new pixel covers: "
        "within 1 of INTER_AREA, except where one side grows while the other shrinks. A side that "
        "is left out keeps the picture's shape, rounded to an even number.",
    .example = "width: 1280, height: 720",
    .parameters =
        {
            {"width", Integer{1, kMaxPictureSide}, {}, "In pixels."},
            {"height", Integer{1, kMaxPictureSide}, {}, "In pixels."},
            {"method", Choice{{"bilinear", "area"}}, "bilinear",
             "Use area to go below half size, where bilinear skips pixels and shimmers."},
        },
    .configure = configure,
});

}  // namespace
}  // namespace edgepipe
