#include "kernels/filters/box.hpp"

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_box(const Arguments& arguments) {
  return [size = arguments.get<int>("size")](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    return filtered(recipe, fmt::format("box {0}x{0}", size), source, source.format,
                    stencil(kernels::box, size));
  };
}

const StageRegistration kBoxStage({
    .name = "box",
    .summary = "Blurs with the mean of a square.",
    .details = "Acts on every plane, and equals OpenCV's blur of each.",
    .example = "size: 9",
    .parameters =
        {
            {"size", Integer{1, kernels::kMaxBoxSize, true}, 3, "Width and height of the window."},
        },
    .configure = configure_box,
});

}  // namespace
}  // namespace edgepipe
