#include "kernels/bilateral.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure(const Arguments& arguments) {
  const kernels::Nearness nearness(arguments.get<int>("size"),
                                   arguments.get<double>("sigma_space"));
  const kernels::Likeness likeness(arguments.get<double>("sigma_color"));

  return [=](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    Picture target = recipe.add_picture(source.format);
    const auto run = [nearness](const Launch& launch) {
      for (std::size_t i = 0; i < launch.out.size(); ++i) {
        kernels::bilateral(launch.stream, launch.in[i], launch.out[i], nearness,
                           launch.in_as<kernels::Likeness>(launch.out.size()));
      }
    };
    recipe.add_step({fmt::format("bilateral {0}x{0}", nearness.size), Access::gather,
                     joined(source.planes, {recipe.add_constant(&likeness)}), target.planes, run});
    return target;
  };
}

const StageRegistration kRegistration({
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
    .configure = configure,
});

}  // namespace
}  // namespace edgepipe
