#include "stages/support/mixing.hpp"

#include "stages/support/filter.hpp"

namespace edgepipe {

BufferIds mixed(Recipe& recipe, const std::string& operation, const BufferIds& first,
                const BufferIds& second, const kernels::PerPlane<kernels::Mix>& weights) {
  const auto run = [weights](const FilterLaunch& launch) {
    const kernels::PerPlane<ConstPlane> seconds = launch.first_extras();
    kernels::mix(launch.stream, launch.jobs,
                 {{seconds.main, weights.main}, {seconds.chroma, weights.chroma}});
  };
  std::vector<PlaneShape> shapes;
  for (const BufferId plane : first) shapes.push_back(recipe.shape_of(plane));
  return add_filter(recipe, operation, first, shapes, {.run = run, .access = Access::stream},
                    [&](std::size_t plane) { return FilterBuffers{{second[plane]}}; });
}

BufferId mixed(Recipe& recipe, const std::string& operation, BufferId first, BufferId second,
               const kernels::Mix& weights) {
  return mixed(recipe, operation, BufferIds{first}, BufferIds{second}, {weights, weights}).front();
}

}  // namespace edgepipe
