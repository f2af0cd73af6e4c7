#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/polygons.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Picture pixelate(Recipe& recipe, const Picture& input, const Mask& mask) {
  const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
  const int columns = divide_up(source.format.width, mask.block);
  const int rows = divide_up(source.format.height, mask.block);
  // Chroma gets as many blocks as luma, so that each has one colour.
  std::vector<PlaneShape> blocks = plane_shapes(source.format);
  for (PlaneShape& shape : blocks) shape = {columns, rows, shape.channels};
  return cover_polygons(recipe, source, mask.polygons,
                        add_filter(recipe, "means of blocks", source.planes, blocks, area_means()));
}

Stage configure_mask(const Arguments& arguments) {
  const bool fills = arguments.get<std::string>("method") == "fill";
  const Mask mask{arguments.get<Polygons>("polygons"),
                  fills ? 0 : arguments.get<int>("block"),
                  "polygons",
                  {"method", "block"}};
  Stage stage = [=, color = arguments.color("color")](Recipe& recipe, const Picture& input) {
    return fills ? fill_polygons(recipe, input, mask.polygons, color)
                 : pixelate(recipe, input, mask);
  };
  stage.mask = mask;
  return stage;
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
    .keeps_places = true,
    .moving_key = "method",
});

}  // namespace
}  // namespace edgepipe
