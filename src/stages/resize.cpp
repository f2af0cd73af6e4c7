#include <cmath>

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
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

/// How to get from the result back to the picture, for a model that is given the result.
void report(Recipe& recipe, const Fitting& fitting) {
  const auto& [taken, placed] = fitting;
  const double x_scale = static_cast<double>(placed.width) / taken.width;
  const double y_scale = static_cast<double>(placed.height) / taken.height;
  recipe.add_fixed_result(
      Placement{x_scale, y_scale, placed.x - taken.x * x_scale, placed.y - taken.y * y_scale});
}

Stage configure_resize(const Arguments& arguments) {
  const int width = arguments.find<int>("width").value_or(0);
  const int height = arguments.find<int>("height").value_or(0);
  if (width == 0 && height == 0)
    throw ArgumentError("width", "resize needs a width, a height or both");
  const auto fit = arguments.get<Fit>("fit");
  if (fit != Fit::stretch && (width == 0 || height == 0)) {
    throw ArgumentError("fit", fmt::format("{} needs both a width and a height", name_of(fit)));
  }

  const bool enlarges = arguments.get<bool>("enlarge");
  if (!enlarges && fit != Fit::stretch)
    throw ArgumentError("enlarge", fmt::format("{} always gives the size asked for", name_of(fit)));

  return [=, method = arguments.get<Scaling>("method"), bars = arguments.color("color")](
             Recipe& recipe, const Picture& input) {
    Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    const VideoFormat& from = source.format;
    const auto has_room = [](int side, int asked) { return asked == 0 || side <= asked; };
    if (!enlarges && has_room(from.width, width) && has_room(from.height, height)) return source;
    VideoFormat to = with_size(
        from, width != 0 ? width : matching_side(from.width, from.height, height, "height"),
        height != 0 ? height : matching_side(from.height, from.width, width, "width"));
    if (!enlarges)
      to = with_size(from, std::min(to.width, from.width), std::min(to.height, from.height));
    const Fitting fitting =
        fit_into(from, {0, 0, to.width, to.height}, fit, from.pixel_aspect.value());
    if (fit != Fit::stretch) {
      to.pixel_aspect = {1, 1};  // A model knows no other.
      to = after_fitting(to, from, fitting);
      report(recipe, fitting);
    }
    const Picture fitted = scaled(recipe, cropped(recipe, source, fitting.taken),
                                  fitting.placed.width, fitting.placed.height, method);
    return composed(recipe, to, bars, {{fitting.placed, fitted.planes}});
  };
}

const StageRegistration kResizeStage({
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
            {"method", Choice::of<Scaling>(), "bilinear",
             "Use area to go below half size, where bilinear skips pixels and shimmers."},
            {"fit", Choice::of<Fit>(), "stretch",
             "letterbox and crop keep the picture's shape in square pixels, with bars or by "
             "cutting it. Their scale "
             "and offset are reported, as undistort's intrinsics are."},
            {"color", Color{}, "black", "Of the bars."},
            {"enlarge", Flag{}, true,
             "If false, no side grows, and a small picture stays as it is."},
        },
    .configure = configure_resize,
    .gives = Gives::measurements,
    .moves_things = [](const Arguments& keys) { return keys.get<Fit>("fit") != Fit::stretch; },
    .keeps_original = true,
});

}  // namespace
}  // namespace edgepipe
