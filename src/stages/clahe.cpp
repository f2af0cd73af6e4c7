#include "kernels/tones/clahe.hpp"

#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

BufferId add_tables(Recipe& recipe, BufferId luma, const kernels::ClaheGrid& grid) {
  const BufferId tables = recipe.add_plane(grid.tables(), BufferRole::data);
  const auto run = [grid](const Launch& launch) {
    kernels::clahe_tables(launch.stream, launch.in[0], grid, launch.out[0]);
  };
  recipe.add_step({"tables of tiles", Access::stream, {luma}, {tables}, run});
  return tables;
}

BufferId add_corners(Recipe& recipe, BufferId tables, const kernels::ClaheGrid& grid) {
  const BufferId corners = recipe.add_plane(grid.corners(), BufferRole::data);
  const auto run = [grid](const Launch& launch) {
    kernels::clahe_corners(launch.stream, grid, launch.in[0], launch.out[0]);
  };
  recipe.add_step({"join tables", Access::stream, {tables}, {corners}, run});
  return corners;
}

Stage configure_clahe(const Arguments& arguments) {
  const int tiles = arguments.get<int>("tiles");
  const int rows = arguments.find<int>("tile_rows").value_or(tiles);
  const double clip_limit = arguments.get<double>("clip_limit");
  const double smoothing = arguments.get<double>("smoothing");

  return [=](Recipe& recipe, const Picture& input) {
    Picture picture = as_one_of(recipe, input, kLumaFormats);
    const BufferId luma = picture.planes[0];
    const kernels::ClaheGrid grid(recipe.shape_of(luma), tiles, rows, clip_limit,
                                  luma_range(picture.format.range));
    const BufferId tables = smooth_over_time(recipe, add_tables(recipe, luma, grid), smoothing);
    const BufferId corners = add_corners(recipe, tables, grid);
    const auto run = [grid](const FilterLaunch& launch) {
      kernels::clahe_blend(launch.stream, launch.jobs.main, grid, launch.extras.main[0]);
    };
    picture.planes[0] = add_filter(recipe, "blend tables", {luma}, {recipe.shape_of(luma)},
                                   {.run = run, .access = Access::stream},
                                   [&](std::size_t /*plane*/) { return FilterBuffers{{corners}}; })
                            .front();
    return picture;
  };
}

const StageRegistration kClaheStage({
    .name = "clahe",
    .summary = "Raises contrast in each part of the picture by itself.",
    .details = "Acts on 8-bit luma, within its range. In full range and without smoothing it "
               "equals OpenCV's CLAHE on x86-64; on Arm, OpenCV's own may differ by 1.",
    .example = "clip_limit: 3, smoothing: 0.9",
    .parameters =
        {
            {"clip_limit", Number{0, 1000}, 2.0,
             "About the most that contrast, and noise, is multiplied by. 0 is no limit."},
            {"tiles", Integer{1, 64}, 8, "How many parts there are across and down."},
            {"tile_rows", Integer{1, 64}, {}, "How many there are down, if that differs."},
            smoothing_parameter(),
        },
    .configure = configure_clahe,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
