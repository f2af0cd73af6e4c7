#include "kernels/filters/gaussian.hpp"
#include "stages/support/blurring.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/mixing.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_sharpen(const Arguments& arguments) {
  const double amount = arguments.get<double>("amount");
  const int threshold = arguments.get<int>("threshold");
  const double sigma = arguments.get<double>("sigma");
  const kernels::Gaussian blur(kernels::Gaussian::size_for(sigma), sigma);

  return [=](Recipe& recipe, const Picture& input) {
    Picture picture = as_one_of(recipe, input, kLumaFormats);
    const Picture luma{with_pixels(picture.format, PixelFormat::gray), {picture.planes[0]}};
    const Picture soft = blurred(recipe, luma, blur);
    kernels::Mix weights(1 + amount, -amount, 0, luma_range(picture.format.range));
    weights.threshold = threshold;
    picture.planes[0] = mixed(recipe, "unsharp mask", luma.planes[0], soft.planes[0], weights);
    return picture;
  };
}

const StageRegistration kSharpenStage({
    .name = "sharpen",
    .summary = "Makes detail crisper.",
    .details = "Acts on luma, within its range. It is an unsharp mask: the picture, plus amount "
               "times its difference from OpenCV's GaussianBlur of it.",
    .example = "amount: 0.7, threshold: 3",
    .parameters =
        {
            {"amount", Number{0, 10}, 1.0, "How much of the difference is added."},
            {"sigma", Number{0.3, 5}, 1.0, "The size of the detail, in pixels."},
            {"threshold", Integer{0, 255}, 0,
             "Smaller differences are left alone, so that noise stays low."},
        },
    .configure = configure_sharpen,
});

}  // namespace
}  // namespace edgepipe
