#include "stages/support/conversion.hpp"
#include "stages/support/deep_pictures.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_window(const Arguments& arguments) {
  kernels::WindowRule rule{.share = static_cast<float>(1 - arguments.get<double>("smoothing"))};
  rule.low = arguments.find<int>("low").value_or(rule.low);
  rule.high = arguments.find<int>("high").value_or(rule.high);
  if (arguments.find<int>("high") && rule.high <= rule.low)
    throw ArgumentError("high", "'high' must be above 'low'");
  return [rule](Recipe& recipe, const Picture& input) {
    return windowed(recipe, as_one_of(recipe, input, {PixelFormat::gray16}), rule);
  };
}

const StageRegistration kWindowStage({
    .name = "window",
    .summary = "Makes 8-bit gray of a range of 16-bit values.",
    .details = "For [thermal and other deep pictures](deep-pictures.md). An end that is left out "
               "follows the picture: it leaves out the darkest or the brightest 0.5%, and zeros do "
               "not count. Any other input is taken as its gray, from 0 to 255.",
    .example = "low: 29000, high: 31000",
    .parameters =
        {
            {"low", Integer{0, 65534}, {}, "The value that becomes black."},
            {"high", Integer{1, 65535}, {}, "The value that becomes white."},
            {"smoothing", Number{0, 0.999}, 0.95,
             "The share of the last frame's window that is kept, so that it does not flicker."},
        },
    .configure = configure_window,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
