#include "stages/support/deinterlacing.hpp"

#include "kernels/temporal/deinterlace.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {

Picture deinterlaced(Recipe& recipe, Picture picture, std::optional<FieldOrder> order) {
  if (is_gray(picture.format.pixels)) picture = as_one_of(recipe, picture, {PixelFormat::gray});
  const auto run = [order](const Launch& launch) {
    kernels::deinterlace(launch.stream, launch.in[0], launch.out[0],
                         order.value_or(launch.time.fields), launch.out[1]);
  };
  for (BufferId& plane : picture.planes) {
    const PlaneShape shape = recipe.shape_of(plane);
    const BufferIds writes{recipe.add_plane(shape), recipe.add_plane(shape, BufferRole::kept)};
    recipe.add_step({"deinterlace",
                     Access::gather,
                     {plane},
                     writes,
                     run,
                     /*follows_time=*/!order});
    plane = writes.front();
  }
  return picture;
}

}  // namespace edgepipe
