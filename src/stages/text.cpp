#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_text(const Arguments& arguments) {
  const CaptionStyle style{arguments.find<std::string>("label").value_or(""),
                           arguments.get<ClockFace>("clock"),
                           arguments.get<Corner>("position"),
                           arguments.get<double>("size"),
                           arguments.color("color"),
                           arguments.get<double>("backing"),
                           read_font(arguments)};
  if (style.label.empty() && style.clock == ClockFace::none)
    throw ArgumentError("label", "text needs a 'label', a 'clock' or both");
  const std::string missing = Pen(style.font, Pen::kLeastHeight).first_missing(style.label + "0");
  if (!missing.empty()) {
    throw ArgumentError("label",
                        fmt::format("no installed font has '{}'; install one that does, such as "
                                    "fonts-dejavu-core, fonts-noto-core or fonts-noto-cjk",
                                    missing));
  }
  return [style](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    const Rectangle whole{0, 0, source.format.width, source.format.height};
    return composed(recipe, source.format, {},
                    {{whole, source.planes, {}, {Caption(recipe, source.format, whole, style)}}});
  };
}

const StageRegistration kTextStage({
    .name = "text",
    .summary = "Writes a label and a clock on the picture.",
    .details = "Acts on every plane. The glyphs are drawn once, before the first frame. A line "
               "that is too long for the picture is made smaller, and then its label is cut.",
    .example = "label: Front door, clock: local",
    .parameters =
        {
            {"label",
             Text{256},
             {},
             "In any script that an installed font has. It is shown as it is."},
            font_parameter(),
            {"clock", Choice::of<ClockFace>(), "none",
             "local and utc are the date and time at which the frame came in. video is its place "
             "in the video."},
            {"position", Choice::of<Corner>(), "top_left", "Where the line goes."},
            {"size", Number{0.005, 1}, 0.05,
             "The line's height, as a fraction of the picture's; from 12 to 1024 pixels."},
            {"color", Color{}, "white", "Of the letters."},
            {"backing", Number{0, 1}, 0.6, "The opacity of the black strip behind them."},
        },
    .configure = configure_text,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
