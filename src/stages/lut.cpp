#include <cmath>

#include "base/text.hpp"
#include "kernels/grade.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/cube_file.hpp"
#include "stages/support/grading.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

using kernels::CubeAxes;
using kernels::CubeNode;

kernels::Curves curves_of(const CubeFile& file) {
  kernels::Curves curves{};
  for (int channel = 0; channel < 3; ++channel) {
    for (int level = 0; level < 256; ++level) {
      curves.values[channel][level] = kernels::round_to_byte(
          static_cast<float>(255 * std::clamp(file.curved(channel, level / 255.0), 0.0, 1.0)));
    }
  }
  return curves;
}

CubeAxes axes_of(const CubeFile& file) {
  CubeAxes axes{};
  for (int channel = 0; channel < 3; ++channel) {
    for (int level = 0; level < 256; ++level) {
      const double position = file.cube.position(channel, file.curved(channel, level / 255.0));
      const int index = std::min(static_cast<int>(position), file.cube.size - 2);
      axes.places[channel][level] = {
          static_cast<std::uint16_t>(index),
          static_cast<std::uint16_t>(std::lrint((position - index) * CubeAxes::kWhole))};
    }
  }
  return axes;
}

std::vector<CubeNode> nodes_of(const CubeFile& file) {
  const auto fixed_point = [](double value) {
    return static_cast<std::int16_t>(
        std::lrint(std::clamp(value, -16.0, 16.0) * 255 * CubeNode::kLevel));
  };
  std::vector<CubeNode> nodes;
  nodes.reserve(file.cube.entries.size());
  for (const auto& [red, green, blue] : file.cube.entries)
    nodes.push_back({{fixed_point(red), fixed_point(green), fixed_point(blue)}});
  return nodes;
}

Stage configure_lut(const Arguments& arguments) {
  const CubeFile file = CubeFile::read(arguments.get<std::string>("file"));
  if (file.cube.size == 0) {
    return [curves = curves_of(file)](Recipe& recipe, const Picture& input) {
      const Picture source = as_one_of(recipe, input, kColorFormats);
      return through_curves(recipe, source, recipe.add_constant(&curves));
    };
  }
  return [axes = axes_of(file), nodes = nodes_of(file), size = file.cube.size](
             Recipe& recipe, const Picture& input) {
    const Picture source = as_one_of(recipe, input, kColorFormats);
    Picture target = recipe.add_picture(source.format);
    const BufferIds tables{recipe.add_constant(&axes),
                           recipe.add_constant(nodes.data(), nodes.size())};
    const auto run = [size, encoding = encoding_of(source.format)](const Launch& launch) {
      const std::size_t planes = launch.out.size();
      kernels::grade(launch.stream, launch.in, launch.out, encoding,
                     {launch.in_as<CubeAxes>(planes), launch.in_as<CubeNode>(planes + 1), size});
    };
    recipe.add_step(
        {"colour cube", Access::stream, joined(source.planes, tables), target.planes, run});
    return target;
  };
}

const StageRegistration kLutStage({
    .name = "lut",
    .summary = "Gives the picture a look from a .cube file.",
    .details = "Acts on red, green and blue, in one pass that keeps the format. The file may hold "
               "curves of up to 65536 entries, a cube of up to 129 a side, or both. A cube is "
               "interpolated in tetrahedra. RGB comes within 1 of FFmpeg's lut1d and lut3d.",
    .example = "file: look.cube",
    .parameters =
        {
            {"file", Path{}, {}, "The .cube file.", true},
        },
    .configure = configure_lut,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
