#include <opencv2/imgproc.hpp>

#include "kernels/color/grade.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/grading.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

kernels::Curves curves_of_map(const std::string& name) {
  const std::map<std::string, int> maps{
      {"inferno", cv::COLORMAP_INFERNO}, {"magma", cv::COLORMAP_MAGMA},
      {"plasma", cv::COLORMAP_PLASMA},   {"viridis", cv::COLORMAP_VIRIDIS},
      {"turbo", cv::COLORMAP_TURBO},     {"jet", cv::COLORMAP_JET}};
  cv::Mat1b levels(1, 256);
  for (int level = 0; level < levels.cols; ++level) levels(level) = static_cast<uchar>(level);
  cv::Mat3b colors;
  cv::applyColorMap(levels, colors, maps.at(name));
  kernels::Curves curves{};
  for (int level = 0; level < levels.cols; ++level) {
    for (int channel = 0; channel < 3; ++channel)
      curves.values[channel][level] = colors(level)[2 - channel];
  }
  return curves;
}

Stage configure_colormap(const Arguments& arguments) {
  return [curves = curves_of_map(arguments.get<std::string>("name"))](Recipe& recipe,
                                                                      const Picture& input) {
    const Picture gray = as_one_of(recipe, input, {PixelFormat::gray});
    return through_curves(recipe, as_one_of(recipe, gray, {PixelFormat::rgba}),
                          recipe.add_constant(&curves));
  };
}

const StageRegistration kColormapStage({
    .name = "colormap",
    .summary = "Shows gray in false colour.",
    .details =
        "Gives rgba, equal to OpenCV's applyColorMap. A picture in colour is made gray first.",
    .example = "name: turbo",
    .parameters = {{"name", Choice{{"inferno", "magma", "plasma", "viridis", "turbo", "jet"}},
                    "inferno", "The map. So this stage always has its usual name."}},
    .configure = configure_colormap,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
