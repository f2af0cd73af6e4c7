#include "stages/support/grading.hpp"

#include "base/text.hpp"
#include "kernels/color/grade.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {

Picture through_curves(Recipe& recipe, const Picture& source, BufferId curves) {
  Picture target = recipe.add_picture(source.format);
  const auto run = [encoding = encoding_of(source.format)](const Launch& launch) {
    kernels::grade(launch.stream, launch.in, launch.out, encoding,
                   launch.in_as<kernels::Curves>(launch.out.size()));
  };
  recipe.add_step(
      {"colour curves", Access::stream, joined(source.planes, {curves}), target.planes, run});
  return target;
}

}  // namespace edgepipe
