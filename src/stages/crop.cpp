#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

/// The start and the length along one axis.
std::pair<int, int> extent(const Arguments& arguments, const char* start_key,
                           const char* length_key, int side) {
  const std::optional<int> start = arguments.find<int>(start_key);
  const int length =
      arguments.find<int>(length_key).value_or(std::max(1, side - start.value_or(0)));
  if (start.value_or(0) + length > side) {
    throw ArgumentError(length > side ? length_key : start_key,
                        fmt::format("the crop would end at {} = {}, but the picture's {} is {}",
                                    start_key, start.value_or(0) + length, length_key, side),
                        {7680, 7680});
  }
  return {start.value_or((side - length) / 4 * 2), length};
}

Stage configure_crop(const Arguments& arguments) {
  if (arguments == Arguments{}) throw ArgumentError("width", "crop needs x, y, width or height");
  return [arguments](Recipe& recipe, const Picture& input) {
    const auto [x, width] = extent(arguments, "x", "width", input.format.width);
    const auto [y, height] = extent(arguments, "y", "height", input.format.height);
    const Fitting fitting{{x, y, width, height}, {0, 0, width, height}};
    const Picture part =
        cropped(recipe, as_one_of(recipe, input, kAnyWorkingFormat), fitting.taken);
    return Picture{after_fitting(part.format, input.format, fitting), part.planes};
  };
}

const StageRegistration kCropStage({
    .name = "crop",
    .summary = "Cuts a rectangle out.",
    .details = "Acts on every plane. The rectangle must lie within the picture. Video needs an "
               "even width and height, and an odd x or y moves its colour by one pixel.",
    .example = "x: 320, y: 180, width: 640, height: 360",
    .parameters =
        {
            {"x",
             Integer{0, kMaxPictureSide},
             {},
             "The left edge, in pixels. If left out, the crop is centred."},
            {"y", Integer{0, kMaxPictureSide}, {}, "The top edge, likewise."},
            {"width", Integer{1, kMaxPictureSide}, {}, "If left out, all that is right of x."},
            {"height", Integer{1, kMaxPictureSide}, {}, "If left out, all that is below y."},
        },
    .configure = configure_crop,
    .moves_things = always,
    .keeps_original = true,
});

}  // namespace
}  // namespace edgepipe
