#include "stages/support/conversion.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Picture plan_grayscale(Recipe& recipe, const Picture& input) {
  return as_one_of(recipe, input, {PixelFormat::gray});
}

const StageRegistration kGrayscaleStage({
    .name = "grayscale",
    .summary = "Drops the colour.",
    .details = "Gives gray, which is always full range: limited-range luma is stretched to 0..255, "
               "and RGB "
               "is weighted as in OpenCV's cvtColor.",
    .example = "",
    .parameters = {},
    .configure = [](const Arguments& /*arguments*/) { return Stage(plan_grayscale); },
});

}  // namespace
}  // namespace edgepipe
