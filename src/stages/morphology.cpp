#include "kernels/filters/morphology.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/mixing.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {

template <>
inline constexpr std::array<std::string_view, 3> kNames<kernels::ElementShape>{"rect", "ellipse",
                                                                               "cross"};

namespace {

using kernels::Extreme;

/// Makes each of OpenCV's operations, on one plane, from erosions and dilations.
struct Morphology {
  Recipe& recipe;
  kernels::ElementShape shape;
  int size;
  int iterations;

  BufferId apply(const std::string& operation, BufferId plane) const {
    if (operation == "erode") return repeat(Extreme::lowest, plane);
    if (operation == "dilate") return repeat(Extreme::highest, plane);
    if (operation == "open") return apply("dilate", apply("erode", plane));
    if (operation == "close") return apply("erode", apply("dilate", plane));
    if (operation == "tophat") return subtract(plane, apply("open", plane));
    if (operation == "blackhat") return subtract(apply("close", plane), plane);
    const BufferId dilated = apply("dilate", plane);
    return subtract(dilated, apply("erode", plane));
  }

  BufferId repeat(Extreme wanted, BufferId plane) const {
    // Passes of a rectangle add up to one of a larger rectangle, which costs less.
    const int growth = size - 1;
    const int most = shape == kernels::ElementShape::rectangle
                         ? (kernels::kMaxElementSize - 1) / std::max(growth, 1)
                         : 1;
    for (int left = iterations; left > 0; left -= most) {
      const kernels::Element element(shape, 1 + growth * std::min(left, most));
      const std::string name = fmt::format(
          "{0} {1}x{1}", wanted == Extreme::lowest ? "erode" : "dilate", element.size());
      plane = add_filter(recipe, name, {plane}, {recipe.shape_of(plane)},
                         stencil(kernels::extreme, element, wanted))
                  .front();
    }
    return plane;
  }

  BufferId subtract(BufferId first, BufferId second) const {
    return mixed(recipe, "subtract", first, second, {1, -1});
  }
};

Stage configure_morphology(const Arguments& arguments) {
  const auto& operation = arguments.get<std::string>("operation");
  const auto shape = arguments.get<kernels::ElementShape>("shape");
  const int size = arguments.get<int>("size");
  const int iterations = arguments.get<int>("iterations");
  const bool gives_gray = operation == "gradient" || operation.ends_with("hat");

  return [=](Recipe& recipe, const Picture& input) {
    Picture picture =
        as_one_of(recipe, input, gives_gray ? std::vector{PixelFormat::gray} : kAnyWorkingFormat);
    picture.planes[0] =
        Morphology{recipe, shape, size, iterations}.apply(operation, picture.planes[0]);
    return picture;
  };
}

const StageRegistration kMorphologyStage({
    .name = "morphology",
    .summary = "Grows or shrinks bright shapes.",
    .details = "Equals OpenCV's morphologyEx. The first four operations act on luma, or on each "
               "channel of RGB. The other three are differences, and give gray.",
    .example = "operation: close, size: 5",
    .parameters =
        {
            {"operation",
             Choice{{"erode", "dilate", "open", "close", "gradient", "tophat", "blackhat"}},
             {},
             "open removes small bright specks, and close fills small dark gaps.",
             true},
            {"size", Integer{1, kernels::kMaxElementSize, true}, 3,
             "Width and height of the shape."},
            {"shape", Choice::of<kernels::ElementShape>(), "rect",
             "A rect of size 3 or 5 is fastest."},
            {"iterations", Integer{1, 16}, 1, "How often each erosion and dilation is done."},
        },
    .configure = configure_morphology,
});

}  // namespace
}  // namespace edgepipe
