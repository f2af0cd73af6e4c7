#include "stages/support/stage.hpp"
#include "stages/support/warping.hpp"

namespace edgepipe {
namespace {

Stage configure_flip(const Arguments& arguments) {
  const auto& direction = arguments.get<std::string>("direction");
  const kernels::Orientation orientation{direction != "vertical", direction != "horizontal"};
  return [orientation](Recipe& recipe, const Picture& input) {
    return reoriented(recipe, input, orientation);
  };
}

const StageRegistration kFlipStage({
    .name = "flip",
    .summary = "Mirrors the picture.",
    .details = "Acts on every plane, and equals OpenCV's flip of each.",
    .example = "direction: vertical",
    .parameters =
        {
            {"direction", Choice{{"horizontal", "vertical", "both"}}, "horizontal",
             "horizontal swaps left and right."},
        },
    .configure = configure_flip,
    .moves_things = always,
});

}  // namespace
}  // namespace edgepipe
