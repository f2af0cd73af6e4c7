#include <algorithm>
#include <cmath>

#include "stages/support/conversion.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

struct Curve {
  LumaRange input;
  LumaRange output;
  double gamma;

  std::uint8_t operator()(int level, LumaRange stored) const {
    const double gray = (level - stored.black) * 255.0 / stored.span();
    const double share = std::clamp((gray - input.black) / input.span(), 0.0, 1.0);
    const double result = output.black + std::pow(share, 1 / gamma) * output.span();
    return static_cast<std::uint8_t>(std::lrint(stored.black + result * stored.span() / 255));
  }
};

BufferId saturate_chroma(Recipe& recipe, const Picture& source, double saturation) {
  const double reach = source.format.range == ColorRange::full ? 127 : 112;
  const BufferId table = add_table(recipe, [&](int level) {
    return static_cast<std::uint8_t>(
        128 + std::lrint(std::clamp((level - 128) * saturation, -reach, reach)));
  });
  return map_plane(recipe, source.planes[1], table, "saturation");
}

Stage configure_levels(const Arguments& arguments) {
  const Curve curve{{arguments.get<int>("black"), arguments.get<int>("white")},
                    {arguments.get<int>("output_black"), arguments.get<int>("output_white")},
                    arguments.get<double>("gamma")};
  if (curve.input.span() <= 0) {
    throw ArgumentError("black",
                        "'black' must be below 'white'; to invert the picture, set output_black: "
                        "255 and output_white: 0");
  }
  return [curve, saturation = arguments.get<double>("saturation")](Recipe& recipe,
                                                                   const Picture& input) {
    const Picture source = as_one_of(recipe, input, kLumaFormats);
    const LumaRange stored = luma_range(source.format.range);
    const BufferId table = add_table(recipe, [&](int level) { return curve(level, stored); });
    Picture target = map_luma(recipe, source, table, "lookup");
    if (saturation != 1 && is_yuv(source.format.pixels)) {
      target.planes[1] = saturate_chroma(recipe, source, saturation);
    }
    return target;
  };
}

const StageRegistration kLevelsStage({
    .name = "levels",
    .summary = "Sets the black point, white point, gamma and saturation.",
    .details =
        "Acts on luma, within its range. Levels are given from 0 (black) to 255 (white), whatever "
        "the video's range. With t = (in - black) / (white - black) held to 0..1, the result is "
        "output_black + t^(1/gamma) * (output_white - output_black).",
    .example = "black: 10, white: 240, gamma: 1.4",
    .parameters =
        {
            {"gamma", Number{0.01, 100}, 1.0, "Above 1 brightens the mid-tones; below 1 darkens."},
            {"black", Integer{0, 255}, 0, "This level and those below become output_black."},
            {"white", Integer{0, 255}, 255, "This level and those above become output_white."},
            {"output_black", Integer{0, 255}, 0, "What black becomes."},
            {"output_white", Integer{0, 255}, 255, "What white becomes."},
            {"saturation", Number{0, 10}, 1.0, "Scales chroma: 0 is gray, and above 1 more vivid."},
        },
    .configure = configure_levels,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
