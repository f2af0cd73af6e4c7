#include "kernels/tones/tables.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Picture plan_equalize(Recipe& recipe, const Picture& input, double smoothing) {
  const Picture source = as_one_of(recipe, input, kLumaFormats);
  const BufferId counts = count_luma(recipe, source);
  const BufferId table = recipe.add_data<kernels::LookupTable>();
  const auto run = [range = luma_range(source.format.range)](const Launch& launch) {
    kernels::equalizing_table(launch.stream, launch.in_as<kernels::Histogram>(0), range,
                              launch.out_as<kernels::LookupTable>(0));
  };
  recipe.add_step({"equalizing table", Access::gather, {counts}, {table}, run});
  return map_luma(recipe, source, smooth_over_time(recipe, table, smoothing), "lookup");
}

Stage configure_equalize(const Arguments& arguments) {
  return [smoothing = arguments.get<double>("smoothing")](Recipe& recipe, const Picture& input) {
    return plan_equalize(recipe, input, smoothing);
  };
}

const StageRegistration kEqualizeStage({
    .name = "equalize",
    .summary = "Spreads brightness evenly from black to white.",
    .details =
        "Acts on luma, within its range. In full range and without smoothing it equals OpenCV's "
        "equalizeHist. A flat picture stays as it is.",
    .example = "smoothing: 0.9",
    .parameters = {smoothing_parameter()},
    .configure = configure_equalize,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
