#include <cstring>

#include "kernels/tones/tables.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

BufferId add_otsu_table(Recipe& recipe, const Picture& gray, kernels::TwoTones tones) {
  const BufferId counts = count_luma(recipe, gray);
  const BufferId table = recipe.add_data<kernels::LookupTable>();
  const BufferId threshold = recipe.add_data<std::int32_t>();
  const auto run = [tones](const Launch& launch) {
    kernels::otsu_table(launch.stream, launch.in_as<kernels::Histogram>(0), tones,
                        launch.out_as<kernels::LookupTable>(0), launch.out_as<std::int32_t>(1));
  };
  recipe.add_step({"otsu table", Access::gather, {counts}, {table, threshold}, run});
  recipe.add_result(threshold, [](const ConstPlane& data) {
    std::int32_t value = 0;
    std::memcpy(&value, data.data, sizeof value);
    return Threshold{value};
  });
  return table;
}

Stage configure_threshold(const Arguments& arguments) {
  const bool otsu = arguments.get<std::string>("method") == "otsu";
  const std::optional<int> value = arguments.find<int>("value");
  if (otsu && value) {
    throw ArgumentError("value", "method otsu finds the threshold itself; remove 'value'");
  }
  kernels::TwoTones tones{0, static_cast<std::uint8_t>(arguments.get<int>("max_value"))};
  if (arguments.get<bool>("invert")) std::swap(tones.at_or_below, tones.above);

  return [otsu, tones, threshold = value.value_or(127)](Recipe& recipe, const Picture& input) {
    const Picture gray = as_one_of(recipe, input, {PixelFormat::gray});
    const BufferId table =
        otsu ? add_otsu_table(recipe, gray, tones)
             : add_table(recipe, [&](int level) { return tones.of(level, threshold); });
    return map_luma(recipe, gray, table, "lookup");
  };
}

const StageRegistration kThresholdStage({
    .name = "threshold",
    .summary = "Makes each pixel black or white.",
    .details =
        "Gives gray: max_value where the picture in gray is above the threshold, and 0 elsewhere, "
        "as OpenCV's threshold does. With otsu, a .jsonl output gets each frame's threshold.",
    .example = "method: otsu",
    .parameters =
        {
            {"method", Choice{{"fixed", "otsu"}}, "fixed",
             "otsu finds, for each frame, the threshold that best parts dark from light."},
            {"value", Integer{0, 255}, {}, "The fixed threshold; 127 if left out."},
            {"max_value", Integer{0, 255}, 255, "What white is."},
            {"invert", Flag{}, false, "Swaps black and white."},
        },
    .configure = configure_threshold,
    .keeps_places = true,
    .gives = Gives::measurements,
});

}  // namespace
}  // namespace edgepipe
