#include "kernels/tables.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Picture plan(Recipe& recipe, const Picture& input) {
  const Picture source = as_one_of(recipe, input, kLumaFormats);
  const BufferId counts = count_luma(recipe, source);
  const BufferId table = recipe.add_data<kernels::LookupTable>();
  const auto run = [range = luma_range(source.format.range)](const Launch& launch) {
    kernels::equalizing_table(launch.stream, launch.in_as<kernels::Histogram>(0), range,
                              launch.out_as<kernels::LookupTable>(0));
  };
  recipe.add_step({"equalizing table", Access::gather, {counts}, {table}, run});
  return map_luma(recipe, source, table, "lookup");
}

const StageRegistration kRegistration({
    .name = "equalize",
    .summary = "Spreads brightness evenly from black to white.",
    .details =
        "Acts on luma, within its range, one frame at a time. In full range it equals OpenCV's "
        "equalizeHist. A flat picture stays as it is.",
    .example = "",
    .parameters = {},
    .configure = [](const Arguments& /*arguments*/) { return Stage(plan); },
});

}  // namespace
}  // namespace edgepipe
