#include "kernels/filters/sobel.hpp"

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_sobel(const Arguments& arguments) {
  const auto& direction = arguments.get<std::string>("direction");
  const kernels::Sobel edges{arguments.get<int>("size"), direction != "y", direction != "x",
                             static_cast<float>(arguments.get<double>("scale"))};

  return [edges](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, {PixelFormat::gray});
    return filtered(recipe, fmt::format("sobel {0}x{0}", edges.size), source, source.format,
                    stencil(kernels::sobel, edges));
  };
}

const StageRegistration kSobelStage({
    .name = "sobel",
    .summary = "Shows edges: the steeper, the brighter.",
    .details =
        "Gives gray: (|gx| + |gy|) times scale, rounded to even and capped at 255, where gx and gy "
        "are OpenCV's Sobel derivatives of the picture in gray.",
    .example = "size: 5, scale: 0.1",
    .parameters =
        {
            {"size", Integer{3, 5, true}, 3, "Width and height of the window."},
            {"direction", Choice{{"both", "x", "y"}}, "both",
             "x finds only vertical edges, and y only horizontal ones."},
            {"scale", Number{0, 1000}, 1.0,
             "Brightens the result. Size 5 responds 16 times as strongly as size 3."},
        },
    .configure = configure_sobel,
});

}  // namespace
}  // namespace edgepipe
