#include "stages/support/mixing.hpp"

namespace edgepipe {

BufferId mixed(Recipe& recipe, std::string operation, BufferId first, BufferId second,
               const kernels::Mix& weights, decltype(&kernels::mix) kernel) {
  const BufferId result = recipe.add_plane(recipe.shape_of(first));
  const auto run = [weights, kernel](const Launch& launch) {
    kernel(launch.stream, launch.in[0], launch.in[1], launch.out[0], weights);
  };
  recipe.add_step({std::move(operation), Access::stream, {first, second}, {result}, run});
  return result;
}

}  // namespace edgepipe
