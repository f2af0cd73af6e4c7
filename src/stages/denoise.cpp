#include "kernels/temporal/denoise.hpp"

#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_denoise(const Arguments& arguments) {
  const kernels::Denoise settings{static_cast<float>(arguments.find<double>("sigma").value_or(0)),
                                  arguments.get<int>("frames")};

  return [settings](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    const auto run = [settings](const FilterLaunch& launch) {
      kernels::denoise(launch.stream, launch.jobs, settings, launch.kept);
    };
    const auto memory = [&](std::size_t plane) {
      return FilterBuffers{.kept = kernels::denoise_memory(recipe.shape_of(source.planes[plane]))};
    };
    return filtered(recipe, "average over time", source, source.format, {.run = run}, memory);
  };
}

const StageRegistration kDenoiseStage({
    .name = "denoise",
    .summary = "Averages noise away over time, wherever nothing moves.",
    .details = "Acts on every plane, and adds no delay. Where a part of the picture changes by "
               "more than noise would, the new frame is taken, so moving things leave no trail; "
               "they are only smoothed a little. A change of light is followed at once. It works "
               "best before stages that scale or raise contrast.",
    .example = "frames: 12",
    .parameters =
        {
            {"frames", Integer{1, 64}, 8,
             "A new frame counts for at least one in this many. More is cleaner."},
            {"sigma",
             Number{0.1, 64},
             {},
             "The noise's standard deviation, in levels. If left out, it is measured in the "
             "stillest quarter of each frame; give it for a camera that moves."},
        },
    .configure = configure_denoise,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
