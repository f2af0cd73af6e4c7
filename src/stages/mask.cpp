#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/polygons.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Stage configure_mask(const Arguments& arguments) {
  const auto& polygons = arguments.get<Polygons>("polygons");
  if (arguments.get<std::string>("method") == "fill") {
    return [polygons, color = arguments.color("color")](Recipe& recipe, const Picture& input) {
      return fill_polygons(recipe, input, polygons, color);
    };
  }
  return [polygons, block = arguments.get<int>("block")](Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    const int columns = divide_up(source.format.width, block);
    const int rows = divide_up(source.format.height, block);
    // Chroma gets as many blocks as luma, so that each has one colour.
    std::vector<PlaneShape> blocks = plane_shapes(source.format);
    for (PlaneShape& shape : blocks) shape = {columns, rows, shape.channels};
    return cover_polygons(
        recipe, source, polygons,
        add_filter(recipe, "means of blocks", source.planes, blocks, area_means()));
  };
}

const StageRegistration kMaskStage({
    .name = "mask",
    .summary = "Hides polygons, in one branch.",
    .details =
        "Acts on every plane, and replaces each 2x2 block of pixels that a polygon touches. To "
        "hide something from every output and snapshot, use [privacy](pipelines.md#privacy) on the "
        "source instead. Pixelation still shows what moves behind it.",
    .example = "polygons: [[[0.6, 0], [1, 0], [1, 0.5]]], method: pixelate",
    .parameters =
        {
            {"polygons", Outlines{}, {}, "In fractions of the picture.", true},
            {"method", Choice{{"fill", "pixelate"}}, "fill",
             "pixelate shows the mean of each block."},
            {"color", Color{}, "black", "For fill."},
            {"block", Integer{2, 512}, 32,
             "For pixelate: about how many pixels a block is across."},
        },
    .configure = configure_mask,
});

}  // namespace
}  // namespace edgepipe
