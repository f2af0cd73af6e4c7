#include "kernels/filters/gaussian.hpp"

#include <fmt/core.h>

#include "stages/support/blurring.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

int size_for(double sigma) {
  if (sigma == 0) return 5;
  const int size = kernels::Gaussian::size_for(sigma);
  if (size <= kernels::kMaxGaussianSize) return size;
  throw ArgumentError(
      "sigma", fmt::format("sigma {} needs a size of {}, and the limit is {}; use 5 or less, give "
                           "'size' to cut the curve off, or blur a smaller picture",
                           sigma, size, kernels::kMaxGaussianSize));
}

Stage configure_gaussian(const Arguments& arguments) {
  const double sigma = arguments.get<double>("sigma");
  const std::optional<int> size = arguments.find<int>("size");
  const kernels::Gaussian blur(size ? *size : size_for(sigma), sigma);

  return [blur](Recipe& recipe, const Picture& input) {
    return blurred(recipe, as_one_of(recipe, input, kAnyWorkingFormat), blur);
  };
}

const StageRegistration kGaussianStage({
    .name = "gaussian",
    .summary = "Blurs with a Gaussian curve.",
    .details = "Acts on every plane, and equals OpenCV's GaussianBlur of each.",
    .example = "size: 7, sigma: 1.5",
    .parameters =
        {
            {"size",
             Integer{1, kernels::kMaxGaussianSize, true},
             {},
             "Width and height of the window. If left out, it follows from sigma, or is 5."},
            {"sigma", Number{0, 100}, 0.0, "Standard deviation in pixels. 0 derives it from size."},
        },
    .configure = configure_gaussian,
});

}  // namespace
}  // namespace edgepipe
