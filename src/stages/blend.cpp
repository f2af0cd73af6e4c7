#include "base/text.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/mixing.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

struct Blend {
  double opacity;
  bool adds;

  /// `zero` is the sample that adds nothing.
  kernels::Mix weights(int zero, LumaRange range) const {
    return adds ? kernels::Mix(1, opacity, -opacity * zero, range)
                : kernels::Mix(1 - opacity, opacity);
  }

  Picture operator()(Recipe& recipe, const Inputs& inputs) const {
    const Picture& over = inputs[1].picture;
    Picture under = as_one_of(recipe, picture_or_no_signal(recipe, inputs[0]), kAnyWorkingFormat);
    if (over.planes.empty()) return under;

    // A gray picture gains colour from one that has it.
    const bool gains_color =
        under.format.pixels == PixelFormat::gray && !is_gray(over.format.pixels);
    const VideoFormat format =
        gains_color ? with_pixels(under.format, is_rgb(over.format.pixels) ? PixelFormat::rgba
                                                                           : PixelFormat::nv12)
                    : under.format;
    const VideoFormat working =
        over.format.has_alpha ? with_pixels(format, PixelFormat::rgba) : format;
    Picture result = convert(recipe, under, working);
    const Picture second = conformed(recipe, over, working);
    const LumaRange range = luma_range(working.range);
    kernels::Mix main = weights(range.black, range);
    main.by_alpha = over.format.has_alpha;
    result.planes = mixed(recipe, "mix", result.planes, second.planes, {main, weights(128, {})});
    return convert(recipe, result, format);
  }
};

Stage configure_blend(const Arguments& arguments) {
  Stage stage =
      Blend{arguments.get<double>("opacity"), arguments.get<std::string>("mode") == "add"};
  stage.timing.own_clock = own_clock_of(arguments);
  return stage;
}

const StageRegistration kBlendStage({
    .name = "blend",
    .summary = "Lays one picture over another.",
    .details = "Takes two inputs, and acts on every plane. The second is stretched to the size of "
               "the first, and where it has alpha, that counts too. mix is within 1 of OpenCV's "
               "addWeighted. The inputs may be of [several sources](pipelines.md#several-sources).",
    .example = "input: [cam, edges], mode: add",
    .parameters = joined<Parameter>(
        {{"opacity", Number{0, 1}, 0.5, "How much of the second shows."},
         {"mode", Choice{{"mix", "add"}}, "mix",
          "mix fades from the first to the second. add leaves the first as bright as it is."}},
        clock_parameters()),
    .configure = configure_blend,
    .inputs = {2, 2},
});

}  // namespace
}  // namespace edgepipe
