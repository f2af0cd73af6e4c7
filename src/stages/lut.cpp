#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <tuple>

#include <sys/stat.h>

#include "base/text.hpp"
#include "kernels/color/grade.hpp"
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
      axes.places[channel][level] = CubeAxes::place(
          index, static_cast<int>(std::lrint((position - index) * CubeAxes::kWhole)));
    }
  }
  return axes;
}

SharedBytes nodes_of(const CubeFile& file) {
  const auto fixed_point = [](double value) {
    return static_cast<std::int16_t>(
        std::lrint(std::clamp(value, -16.0, 16.0) * 255 * CubeNode::kLevel));
  };
  std::vector<std::uint8_t> bytes(file.cube.entries.size() * sizeof(CubeNode));
  std::uint8_t* place = bytes.data();
  for (const auto& [red, green, blue] : file.cube.entries) {
    const auto node = CubeNode::of(fixed_point(red), fixed_point(green), fixed_point(blue));
    std::memcpy(place, &node, sizeof node);
    place += sizeof node;
  }
  return std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
}

/// A file's tables as the kernels take them.
struct Grading {
  explicit Grading(const CubeFile& file)
      : size(file.cube.size),
        curves(curves_of(file)),
        axes(size > 0 ? axes_of(file) : CubeAxes{}),
        nodes(nodes_of(file)) {}

  int size;  ///< Zero if it has only curves.
  kernels::Curves curves;
  CubeAxes axes;
  SharedBytes nodes;
};

/// Stages share a large file until it changes. A small one can change within a tick of its date.
std::shared_ptr<const Grading> read_grading(const std::string& file) {
  constexpr off_t kLargeFileBytes = 1'000'000;
  struct stat facts{};
  if (stat(file.c_str(), &facts) != 0 || facts.st_size < kLargeFileBytes)
    return std::make_shared<const Grading>(CubeFile::read(file));

  using Version = std::tuple<dev_t, ino_t, off_t, time_t, long>;
  static std::mutex mutex;
  static std::map<Version, std::weak_ptr<const Grading>> in_use;
  const std::scoped_lock lock(mutex);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Grading>& known = in_use[{facts.st_dev, facts.st_ino, facts.st_size,
                                                facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec}];
  std::shared_ptr<const Grading> grading = known.lock();
  if (!grading) known = grading = std::make_shared<const Grading>(CubeFile::read(file));
  return grading;
}

Stage configure_lut(const Arguments& arguments) {
  return [grading = read_grading(arguments.get<std::string>("file"))](Recipe& recipe,
                                                                      const Picture& input) {
    const Picture source = as_one_of(recipe, input, kColorFormats);
    const int size = grading->size;
    if (size == 0) return through_curves(recipe, source, recipe.add_constant(&grading->curves));
    Picture target = recipe.add_picture(source.format);
    const BufferIds tables{recipe.add_constant(&grading->axes),
                           recipe.add_shared_constant(grading->nodes)};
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
