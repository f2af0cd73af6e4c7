#include "kernels/filters/convolve.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

constexpr double kSmallestDivisor = 1e-6;
constexpr Number kTapRange{-1e6, 1e6};

struct Settings {
  kernels::Convolution convolution;
  double gain;  ///< What a flat picture is multiplied by.
  double offset;
  bool is_blur;  ///< An average of neighbours, which cannot leave the picture's range.
  bool all_planes;

  /// The convolution of samples whose zero is at `zero`, with `added` as the offset.
  kernels::Convolution around(int zero, double added) const {
    kernels::Convolution shifted = convolution;
    shifted.rescale.offset = static_cast<float>(zero * (1 - gain) + added);
    return shifted;
  }
};

Picture plan_convolve(const Settings& settings, Recipe& recipe, const Picture& input) {
  const Picture source =
      as_one_of(recipe, input, settings.all_planes ? kAnyWorkingFormat : kLumaFormats);
  const LumaRange range = luma_range(source.format.range);

  kernels::PerPlane<kernels::Convolution> per_plane{
      settings.around(range.black, settings.offset * range.span() / 255), settings.around(128, 0)};
  if (!settings.is_blur) per_plane.main.rescale.range = range;

  const kernels::Convolution& shape = settings.convolution;
  Picture target = source;
  const BufferIds made =
      add_filter(recipe,
                 fmt::format("convolve {}x{}{}", shape.width, shape.height,
                             shape.separable() ? ", separable" : ""),
                 settings.all_planes ? source.planes : BufferIds{source.planes[0]},
                 plane_shapes(source.format), stencil(kernels::convolve, per_plane));
  std::ranges::copy(made, target.planes.begin());
  return target;
}

Stage configure_convolve(const Arguments& arguments) {
  const Rows& rows = arguments.get<Rows>("kernel");
  const double divisor = arguments.get<double>("divisor");
  if (std::abs(divisor) < kSmallestDivisor) {
    throw ArgumentError("divisor", "'divisor' must not be zero; leave it out for no division");
  }
  double sum = 0;
  bool has_negative_tap = false;
  for (const auto& row : rows) {
    for (const double tap : row) {
      sum += tap;
      has_negative_tap = has_negative_tap || tap / divisor < 0;
    }
  }
  const double offset = arguments.get<double>("offset");
  // Taps such as 0.111 are meant to add up to one.
  const bool averages = !has_negative_tap && std::abs(sum / divisor - 1) < 0.02;
  const auto& planes = arguments.get<std::string>("planes");
  const Settings settings{kernels::Convolution(rows, divisor), sum / divisor, offset,
                          averages && offset == 0,
                          planes == "all" || (planes == "auto" && averages)};
  return [settings](Recipe& recipe, const Picture& input) {
    return plan_convolve(settings, recipe, input);
  };
}

const StageRegistration kConvolveStage({
    .name = "convolve",
    .summary = "Applies your own kernel of weights.",
    .details =
        "As OpenCV's filter2D: the kernel is not flipped, and the result is sum / divisor + "
        "offset, "
        "rounded to even. A kernel that is a row times a column is run as those two. Limited-range "
        "luma is measured from black and chroma from neutral, so that a kernel looks the same in "
        "either range; unless the kernel is a blur, luma stays within its range.",
    .example = "kernel: [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]",
    .parameters =
        {
            {"kernel",
             Grid{kernels::kMaxConvolutionSize, kTapRange},
             {},
             "The weights, top row first.",
             true},
            {"divisor", Number{-1e9, 1e9}, 1.0, "Divides the sum. Not zero."},
            {"offset", Number{-1024, 1024}, 0.0,
             "Added after the division; 255 is black to white."},
            {"planes", Choice{{"auto", "luma", "all"}}, "auto",
             "auto is all for a blur (no negative weight, and a sum of one), and luma otherwise."},
        },
    .configure = configure_convolve,
});

}  // namespace
}  // namespace edgepipe
