#include "stages/support/luma.hpp"

#include "kernels/tones/tables.hpp"
#include "stages/support/filter.hpp"

namespace edgepipe {

BufferId add_table(Recipe& recipe, const std::function<std::uint8_t(int level)>& value_of) {
  kernels::LookupTable table{};
  for (int level = 0; level < kernels::kLevels; ++level) table.values[level] = value_of(level);
  return recipe.add_constant(&table);
}

Picture map_luma(Recipe& recipe, const Picture& picture, BufferId table, std::string operation) {
  Picture mapped = picture;
  mapped.planes[0] = map_plane(recipe, picture.planes[0], table, std::move(operation));
  return mapped;
}

BufferId map_plane(Recipe& recipe, BufferId plane, BufferId table, std::string operation) {
  const BufferId mapped = recipe.add_plane(recipe.shape_of(plane));
  recipe.add_step(lookup_step(std::move(operation), plane, table, mapped));
  return mapped;
}

BufferId count_luma(Recipe& recipe, const Picture& picture) {
  for (const Step& step : recipe.steps()) {
    if (step.as<Counting>() != nullptr && step.reads[0] == picture.planes[0]) return step.writes[0];
  }
  const BufferId counts = recipe.add_data<kernels::Histogram>();
  recipe.add_step({"histogram", Access::stream, {picture.planes[0]}, {counts}, Counting{}});
  return counts;
}

Parameter smoothing_parameter() {
  return {"smoothing", Number{0, 0.999}, 0.0,
          "The share of the last frame's correction that is kept. 0.9 stops flicker, and follows a "
          "change in about ten frames."};
}

BufferId smooth_over_time(Recipe& recipe, BufferId tables, double smoothing) {
  if (smoothing == 0) return tables;
  const PlaneShape shape = recipe.shape_of(tables);
  const BufferId smoothed = recipe.add_plane(shape, BufferRole::data);
  const BufferId memory =
      recipe.add_plane({shape.width, shape.height, sizeof(float)}, BufferRole::kept);
  const auto run = [share = static_cast<float>(1 - smoothing)](const Launch& launch) {
    kernels::smooth_tables(launch.stream, launch.in[0], share, launch.out[1], launch.out[0]);
  };
  recipe.add_step({"smooth over time", Access::gather, {tables}, {smoothed, memory}, run});
  return smoothed;
}

}  // namespace edgepipe
