#include "kernels/filters/median.hpp"

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_median(const Arguments& arguments) {
  return [size = arguments.get<int>("size")](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    return filtered(recipe, fmt::format("median {0}x{0}", size), source, source.format,
                    stencil(kernels::median, size));
  };
}

const StageRegistration kMedianStage({
    .name = "median",
    .summary = "Removes specks, and keeps edges.",
    .details = "Acts on every plane, and equals OpenCV's medianBlur of each, whose border repeats "
               "the edge pixel.",
    .example = "size: 5",
    .parameters =
        {
            {"size", Integer{3, 5, true}, 3, "Width and height of the window."},
        },
    .configure = configure_median,
});

}  // namespace
}  // namespace edgepipe
