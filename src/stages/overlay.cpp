#include <cmath>

#include <opencv2/imgproc.hpp>

#include "base/text.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/composition/paint.hpp"
#include "kernels/geometry/resize.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/grading.hpp"
#include "stages/support/picture_file.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

/// Colours are weighed by their alpha meanwhile, so that what is transparent tints no edge.
cv::Mat4b resized(const cv::Mat4b& rgba, cv::Size size) {
  if (rgba.size() == size) return rgba;
  const auto view = [](const cv::Mat4b& mat) {
    return Plane{{mat.cols, mat.rows, 4}, mat.data, static_cast<int>(mat.step)};
  };
  cv::Mat4b weighed;
  cv::cvtColor(rgba, weighed, cv::COLOR_RGBA2mRGBA);
  cv::Mat4b sized(size);
  if (size.width > rgba.cols) {
    cv::resize(weighed, sized, size, 0, 0, cv::INTER_LINEAR_EXACT);
  } else {
    kernels::resize_area({}, {view(weighed), view(sized)});
  }
  cv::cvtColor(sized, sized, cv::COLOR_mRGBA2RGBA);
  return sized;
}

class Overlay {
 public:
  Overlay(cv::Mat4b rgba, Arguments arguments)
      : rgba_(std::move(rgba)), arguments_(std::move(arguments)) {}

  Picture operator()(Recipe& recipe, const Picture& input) const {
    const Picture under = as_one_of(recipe, input, kColorFormats);
    const Rectangle area = area_in(under.format);
    const cv::Mat4b sized = resized(rgba_, {area.width, area.height});
    BufferIds reads = joined(under.planes, add_layer(recipe, sized, under.format, 0));
    if (under.planes.size() > 1) {
      const cv::Mat4b half = resized(sized, {divide_up(area.width, 2), divide_up(area.height, 2)});
      reads = joined(std::move(reads), add_layer(recipe, half, under.format, 1));
    }
    const auto run = [area](const Launch& launch) {
      for (std::size_t i = 0; i < launch.out.size(); ++i) {
        const std::size_t layer = launch.out.size() + 2 * i;
        kernels::copy_in_strips(launch.stream, launch.in[i], launch.out[i]);
        kernels::lay_over(launch.stream, launch.in[layer], launch.in[layer + 1],
                          part_under(launch.out[i], area));
      }
    };
    Picture target = recipe.add_picture(under.format);
    recipe.add_step({"overlay", Access::stream, reads, target.planes, run});
    return target;
  }

 private:
  Rectangle area_in(const VideoFormat& picture) const {
    const double widening = picture.pixel_aspect.value();
    const double shape = rgba_.cols / widening / rgba_.rows;
    const std::optional share = arguments_.find<double>("width");
    const double exact = std::min({share ? *share * picture.width : rgba_.cols / widening,
                                   1.0 * picture.width, picture.height * shape});
    const int width = std::max(1, static_cast<int>(std::lround(exact)));
    const int height = std::max(1, static_cast<int>(std::lround(exact / shape)));
    const auto place = [&](const char* key, int side, int own) {
      return std::min(static_cast<int>(std::lround(arguments_.get<double>(key) * side)),
                      side - own) /
             2 * 2;
    };
    return {place("x", picture.width, width), place("y", picture.height, height), width, height};
  }

  /// Its colours for one plane, and their shares.
  BufferIds add_layer(Recipe& recipe, const cv::Mat4b& rgba, const VideoFormat& format,
                      std::size_t plane) const {
    const int channels = plane_shapes(format)[plane].channels;
    const auto to_yuv = kernels::ColorTransform::rgb_to_yuv(encoding_of(format));
    const double opacity = arguments_.get<double>("opacity");
    std::vector<std::uint8_t> colors;
    std::vector<std::uint8_t> shares;
    for (const cv::Vec4b& pixel : rgba) {
      for (int c = 0; c < channels; ++c) {
        const std::uint8_t opaque = c < 3 ? pixel[c] : 255;
        colors.push_back(channels == 4 ? opaque
                                       : to_yuv.apply(static_cast<int>(plane) + c, pixel[0],
                                                      pixel[1], pixel[2]));
      }
      shares.push_back(static_cast<std::uint8_t>(std::lround(pixel[3] * opacity)));
    }
    return {recipe.add_constant({rgba.cols, rgba.rows, channels}, std::move(colors)),
            recipe.add_constant({rgba.cols, rgba.rows}, std::move(shares))};
  }

  cv::Mat4b rgba_;
  Arguments arguments_;
};

Stage configure_overlay(const Arguments& arguments) {
  const auto& path = arguments.get<std::string>("file");
  try {
    return Overlay(read_rgba(path), arguments);
  } catch (const Error& error) {
    throw ArgumentError("file", cannot_read(path, error.what()));
  }
}

const StageRegistration kOverlayStage({
    .name = "overlay",
    .summary = "Puts a picture, such as a logo, on top.",
    .details = "It keeps its own shape, and its alpha counts. It is moved in, or made smaller, as "
               "far as it takes to fit, so x: 1 and y: 1 is the bottom right corner. A gray video "
               "gains colour.",
    .example = "file: logo.png, x: 0.85, y: 0.05, width: 0.1",
    .parameters =
        {
            {"file", Path{}, {}, "A picture of any kind that a source reads.", true},
            {"x", Number{0, 1}, 0.02, "Its left edge, as a fraction of the video's width."},
            {"y", Number{0, 1}, 0.02, "Its top edge, as a fraction of the video's height."},
            {"width",
             Number{0.001, 1},
             {},
             "As a fraction of the video's. If left out, its own in pixels."},
            {"opacity", Number{0, 1}, 1.0, "How much of it shows."},
        },
    .configure = configure_overlay,
    .keeps_places = true,
});

}  // namespace
}  // namespace edgepipe
