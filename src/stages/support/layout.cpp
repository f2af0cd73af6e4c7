#include "stages/support/layout.hpp"

#include <cmath>

#include "base/text.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/composition/paint.hpp"
#include "kernels/geometry/resize.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {
namespace {

Picture scaled_bilinearly(Recipe& recipe, const Picture& source, const VideoFormat& format) {
  const auto run = [](const FilterLaunch& launch) {
    kernels::resize_bilinear(launch.stream, launch.jobs, launch.extra_as<kernels::BilinearTap>());
  };
  return filtered(recipe, "resize bilinear", source, format, {run}, [&](std::size_t plane) {
    const auto taps =
        kernels::bilinear_taps(plane_shapes(source.format)[plane], plane_shapes(format)[plane]);
    return FilterBuffers{{recipe.add_constant(taps.data(), taps.size())}};
  });
}

void pad_plane(const kernels::Stream& stream, const ConstPlane& from, const Plane& to) {
  const auto column = [&](auto plane, int x) {
    return decltype(plane){
        {1, from.height, to.channels}, plane.data + x * to.channels, plane.stride};
  };
  const auto row = [&](int y) { return Plane{{to.width, 1, to.channels}, to.row(y), to.stride}; };
  kernels::copy(stream, from, Plane{from, to.data, to.stride});
  for (int x = from.width; x < to.width; ++x)
    kernels::copy(stream, column(from, from.width - 1), column(to, x));
  for (int y = from.height; y < to.height; ++y) kernels::copy(stream, row(from.height - 1), row(y));
}

/// The largest of this width over height, in the middle of the room.
Rectangle largest_within(const Rectangle& room, double shape) {
  const auto side = [](double exact, int most) {
    return exact > most - 0.5
               ? most
               : std::min(most, 2 * std::max(1, static_cast<int>(std::lround(exact / 2))));
  };
  const int width = side(room.height * shape, room.width);
  const int height = side(room.width / shape, room.height);
  return {room.x + (room.width - width) / 4 * 2, room.y + (room.height - height) / 4 * 2, width,
          height};
}

bool overlap(const Rectangle& a, const Rectangle& b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/// Whether the first layers fill the canvas side by side, as a full grid does.
bool cover(const std::vector<Layer>& layers, const Rectangle& canvas) {
  int bare = canvas.width * canvas.height;
  for (auto layer = layers.begin(); layer != layers.end() && bare > 0; ++layer) {
    const auto is_under = [&](const Layer& other) { return overlap(other.area, layer->area); };
    if (std::any_of(layers.begin(), layer, is_under)) return false;
    bare -= layer->area.width * layer->area.height;
  }
  return bare == 0;
}

}  // namespace

VideoFormat with_size(VideoFormat format, int width, int height) {
  format.width = width;
  format.height = height;
  return format;
}

Filter area_means() {
  return {[](const FilterLaunch& launch) { kernels::resize_area(launch.stream, launch.jobs); }};
}

Picture scaled(Recipe& recipe, const Picture& picture, int width, int height, Scaling method) {
  const VideoFormat format = with_size(picture.format, width, height);
  if (format == picture.format) return picture;
  if (method == Scaling::bilinear) return scaled_bilinearly(recipe, picture, format);
  return filtered(recipe, "resize area", picture, format, area_means());
}

Picture conformed(Recipe& recipe, const Picture& picture, const VideoFormat& format) {
  const bool shrinks_much =
      picture.format.width > 2 * format.width || picture.format.height > 2 * format.height;
  const Picture sized = scaled(recipe, as_one_of(recipe, picture, kAnyWorkingFormat), format.width,
                               format.height, shrinks_much ? Scaling::area : Scaling::bilinear);
  return convert(recipe, sized, format);
}

Picture cropped(Recipe& recipe, const Picture& picture, const Rectangle& area) {
  const VideoFormat format = with_size(picture.format, area.width, area.height);
  if (format == picture.format) return picture;
  Picture target = recipe.add_picture(format);
  for (std::size_t i = 0; i < picture.planes.size(); ++i)
    recipe.add_step(
        {"crop", Access::gather, {picture.planes[i]}, {target.planes[i]}, Cropping{area}});
  return target;
}

Picture padded(Recipe& recipe, const Picture& picture, int width, int height) {
  const VideoFormat format = with_size(picture.format, width, height);
  if (format == picture.format) return picture;
  Picture target = recipe.add_picture(format);
  for (std::size_t i = 0; i < picture.planes.size(); ++i) {
    recipe.add_step({"pad",
                     Access::gather,
                     {picture.planes[i]},
                     {target.planes[i]},
                     for_each_plane(pad_plane)});
  }
  return target;
}

Fitting fit_into(const VideoFormat& picture, const Rectangle& room, Fit fit, double widening) {
  const Rectangle whole{0, 0, picture.width, picture.height};
  if (fit == Fit::letterbox)
    return {whole, largest_within(room, widening * whole.width / whole.height)};
  if (fit == Fit::crop) return {largest_within(whole, room.width / widening / room.height), room};
  return {whole, room};
}

VideoFormat after_fitting(VideoFormat format, const VideoFormat& from, const Fitting& fitting) {
  const auto& [taken, placed] = fitting;
  const double x_scale = static_cast<double>(placed.width) / taken.width / format.width;
  const double y_scale = static_cast<double>(placed.height) / taken.height / format.height;
  const auto& [x, y, width, height] = from.original;
  format.original = {(x * from.width - taken.x) * x_scale + 1.0 * placed.x / format.width,
                     (y * from.height - taken.y) * y_scale + 1.0 * placed.y / format.height,
                     width * from.width * x_scale, height * from.height * y_scale};
  return format;
}

Layer no_signal(Recipe& recipe, const VideoFormat& canvas, const Rectangle& area,
                const std::string& name) {
  const CaptionStyle style{
      .label = name + ": no signal", .position = Corner::center, .size = 0.12, .backing = 0};
  return {area, {}, {96, 16, 16}, {Caption(recipe, canvas, area, style)}};
}

Picture picture_or_no_signal(Recipe& recipe, const Input& input) {
  if (!input.picture.planes.empty()) return input.picture;
  const VideoFormat canvas = nearest_of(input.picture.format, kAnyWorkingFormat);
  return composed(recipe, canvas, {},
                  {no_signal(recipe, canvas, {0, 0, canvas.width, canvas.height}, input.name)});
}

Picture composed(Recipe& recipe, const VideoFormat& canvas, const Color::Rgb& background,
                 std::vector<Layer> layers) {
  const Rectangle whole{0, 0, canvas.width, canvas.height};
  if (!cover(layers, whole)) layers.insert(layers.begin(), {whole, {}, background});
  if (layers.size() == 1 && !layers[0].planes.empty() && layers[0].captions.empty())
    return {canvas, layers[0].planes};

  BufferIds reads;
  std::vector<std::vector<kernels::Samples>> colors;
  bool has_clock = false;
  for (const Layer& layer : layers) {
    reads = joined(std::move(reads), layer.planes);
    for (const Caption& caption : layer.captions) {
      reads = joined(std::move(reads), caption.buffers());
      has_clock = has_clock || caption.has_clock();
    }
    colors.push_back(samples_of(layer.color, canvas));
  }
  const auto run = [layers = std::move(layers), colors](const Launch& launch) {
    const ConstPlane* next = launch.in.data();
    for (std::size_t index = 0; index < layers.size(); ++index) {
      const Layer& layer = layers[index];
      for (std::size_t i = 0; i < launch.out.size(); ++i) {
        const Plane area = part_under(launch.out[i], layer.area);
        layer.planes.empty() ? kernels::fill(launch.stream, area, colors[index][i])
                             : kernels::copy_in_strips(launch.stream, *next++, area);
      }
      for (const Caption& caption : layer.captions) next = caption.draw(launch, next);
    }
  };
  Picture target = recipe.add_picture(canvas);
  recipe.add_step({"compose", Access::stream, reads, target.planes, run, has_clock});
  return target;
}

}  // namespace edgepipe
