#include "stages/support/conversion.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_convert(const Arguments& arguments) {
  const PixelFormat pixels = arguments.find<PixelFormat>("format").value_or(PixelFormat::nv12);
  const std::optional matrix = arguments.find<ColorMatrix>("matrix");
  const std::optional range = arguments.find<ColorRange>("range");
  if (!is_yuv(pixels) && (matrix || range)) {
    throw ArgumentError(matrix ? "matrix" : "range",
                        "only nv12 has a matrix and a range; to correct a video's wrong tags, set "
                        "them on the source");
  }
  return [=](Recipe& recipe, const Picture& input) {
    VideoFormat format = with_pixels(input.format, pixels);
    format.matrix = matrix.value_or(format.matrix);
    format.range = range.value_or(format.range);
    return convert(recipe, input, format);
  };
}

const StageRegistration kConvertStage({
    .name = "convert",
    .summary = "Changes the pixel format, colour matrix or range.",
    .details =
        "The colours stay the same; the numbers and the tags change. Other stages and outputs get "
        "the conversions that they need by themselves, so this is for when the result must have a "
        "certain encoding. Limited-range BT.601 to RGB equals OpenCV's cvtColor.",
    .example = "matrix: bt709, range: limited",
    .parameters =
        {
            {"format", Choice{{"nv12", "rgba", "gray"}}, "nv12", "The pixel format."},
            {"matrix",
             Choice::of<ColorMatrix>(),
             {},
             "If left out, that of the input; bt601 from gray or RGB."},
            {"range",
             Choice::of<ColorRange>(),
             {},
             "If left out, that of the input; full from gray or RGB."},
        },
    .configure = configure_convert,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
