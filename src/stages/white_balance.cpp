#include "kernels/color/grade.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/grading.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

using kernels::Curves;

/// The mean is taken in two steps, so that a GPU has enough threads for the first.
BufferId add_gray_world(Recipe& recipe, const Picture& source) {
  const Picture small = scaled(recipe, source, 256, 256, Scaling::area);
  const Picture thumbnail =
      scaled(recipe, as_one_of(recipe, small, {PixelFormat::rgba}), 16, 16, Scaling::area);
  const BufferId curves = recipe.add_data<Curves>();
  const auto run = [](const Launch& launch) {
    kernels::gray_world_curves(launch.stream, launch.in[0], launch.out_as<Curves>(0));
  };
  recipe.add_step({"gray world", Access::gather, thumbnail.planes, {curves}, run});
  return curves;
}

Stage configure_white_balance(const Arguments& arguments) {
  Curves curves{};
  const char* given = nullptr;
  for (int channel = 0; const char* key : {"red", "green", "blue"}) {
    const std::optional<double> gain = arguments.find<double>(key);
    if (gain) given = key;
    for (int level = 0; level < 256; ++level)
      curves.values[channel][level] =
          kernels::round_to_byte(static_cast<float>(level * gain.value_or(1)));
    ++channel;
  }
  const bool is_manual =
      arguments.find<std::string>("method").value_or(given != nullptr ? "manual" : "") == "manual";
  if (given != nullptr && !is_manual) throw ArgumentError(given, "a gain is for method: manual");

  return [=, smoothing = arguments.get<double>("smoothing")](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kColorFormats);
    return through_curves(
        recipe, source,
        is_manual ? recipe.add_constant(&curves)
                  : smooth_over_time(recipe, add_gray_world(recipe, source), smoothing));
  };
}

const StageRegistration kWhiteBalanceStage({
    .name = "white_balance",
    .summary = "Removes a colour cast.",
    .details = "Multiplies red, green and blue by a gain each, in one pass that keeps the format. "
               "gray_world chooses the gains, from 0.25 to 4, that make each frame's mean gray; a "
               "scene that is mostly of one colour fools it.",
    .example = "red: 0.9, blue: 1.25",
    .parameters =
        {
            {"method",
             Choice{{"gray_world", "grey_world", "manual"}},
             {},
             "If left out, manual where a gain is given, and otherwise gray_world."},
            {"red", Number{0, 16}, {}, "A gain; 1 if left out."},
            {"green", Number{0, 16}, {}, "Likewise."},
            {"blue", Number{0, 16}, {}, "Likewise."},
            smoothing_parameter(),
        },
    .configure = configure_white_balance,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
