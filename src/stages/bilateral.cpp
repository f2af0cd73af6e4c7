#include "kernels/filters/bilateral.hpp"

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_bilateral(const Arguments& arguments) {
  const kernels::Nearness nearness(arguments.get<int>("size"),
                                   arguments.get<double>("sigma_space"));
  const kernels::Likeness likeness(arguments.get<double>("sigma_color"));

  return [=](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    const auto run = [nearness](const FilterLaunch& launch) {
      const auto [main, chroma] = launch.extra_as<kernels::Likeness>();
      kernels::bilateral(launch.stream, launch.jobs, nearness, main != nullptr ? main : chroma);
    };
    const BufferId table = recipe.add_constant(&likeness);
    return filtered(recipe, fmt::format("bilateral {0}x{0}", nearness.size), source, source.format,
                    {run, /*is_stencil=*/true},
                    [&](std::size_t /*plane*/) { return FilterBuffers{{table}}; });
  };
}

const StageRegistration kBilateralStage({
    .name = "bilateral",
    .summary = "Smooths surfaces, and keeps edges.",
    .details = "Acts on every plane, and is within 1 of OpenCV's bilateralFilter of each. The "
               "window is a disc. Two colours differ by the sum of their channels' differences.",
    .example = "size: 7, sigma_color: 30",
    .parameters =
        {
            {"size", Integer{3, kernels::kMaxBilateralSize, true}, 5,
             "Diameter of the window: OpenCV's d."},
            {"sigma_color", Number{0.1, 1000}, 25.0,
             "In levels. Steps of about twice this, and more, stay sharp."},
            {"sigma_space", Number{0.1, 1000}, 3.0, "In pixels."},
        },
    .configure = configure_bilateral,
});

}  // namespace
}  // namespace edgepipe
