#include "stages/support/luma.hpp"

#include "kernels/histogram.hpp"
#include "kernels/lookup.hpp"

namespace edgepipe {

BufferId add_table(Recipe& recipe, const std::function<std::uint8_t(int level)>& value_of) {
  kernels::LookupTable table{};
  for (int level = 0; level < kernels::kLevels; ++level) table.values[level] = value_of(level);
  return recipe.add_constant(&table);
}

Picture map_luma(Recipe& recipe, const Picture& picture, BufferId table, std::string operation) {
  Picture mapped = picture;
  mapped.planes[0] = recipe.add_plane({picture.format.width, picture.format.height});
  const auto run = [](const Launch& launch) {
    kernels::lookup(launch.stream, launch.in[0], launch.out[0],
                    launch.in_as<kernels::LookupTable>(1));
  };
  recipe.add_step(
      {std::move(operation), Access::stream, {picture.planes[0], table}, {mapped.planes[0]}, run});
  return mapped;
}

BufferId count_luma(Recipe& recipe, const Picture& picture) {
  const BufferId counts = recipe.add_data<kernels::Histogram>();
  const auto run = [](const Launch& launch) {
    kernels::histogram(launch.stream, launch.in[0], launch.out_as<kernels::Histogram>(0));
  };
  recipe.add_step({"histogram", Access::stream, {picture.planes[0]}, {counts}, run});
  return counts;
}

}  // namespace edgepipe
