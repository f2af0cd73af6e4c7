#include "kernels/edges/canny.hpp"

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_canny(const Arguments& arguments) {
  const auto [low, high] = std::minmax(arguments.get<double>("low"), arguments.get<double>("high"));
  const kernels::Canny edges{low, high, arguments.get<int>("size"),
                             arguments.get<bool>("l2_gradient")};

  return [edges](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, {PixelFormat::gray});
    Picture target = recipe.add_picture(source.format);
    const BufferId scratch = recipe.add_plane(
        kernels::canny_scratch(recipe.shape_of(source.planes[0])), BufferRole::kept);
    const auto run = [edges](const Launch& launch) {
      kernels::canny(launch.stream, launch.in[0], launch.out[0], edges, launch.out[1]);
    };
    recipe.add_step({fmt::format("canny {0}x{0}", edges.size),
                     Access::gather,
                     source.planes,
                     {target.planes[0], scratch},
                     run});
    return target;
  };
}

const StageRegistration kCannyStage({
    .name = "canny",
    .summary = "Draws edges as thin white lines.",
    .details = "Gives gray, and equals OpenCV's Canny of the picture in gray. It does not blur, so "
               "put a gaussian before it.",
    .example = "low: 40, high: 120",
    .parameters =
        {
            {"low", Number{0, 100'000}, 50.0, "A gradient above this continues an edge."},
            {"high", Number{0, 100'000}, 150.0, "A gradient above this starts one."},
            {"size", Integer{3, 5, true}, 3,
             "Of Sobel's window. Size 5 needs thresholds about 12 times as high."},
            {"l2_gradient", Flag{}, false,
             "Takes a gradient's true length, in place of the sum of its two parts."},
        },
    .configure = configure_canny,
});

}  // namespace
}  // namespace edgepipe
