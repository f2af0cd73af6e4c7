#include "stages/support/deep_pictures.hpp"

#include <utility>

#include "base/text.hpp"
#include "kernels/deep/deep_video.hpp"
#include "kernels/deep/demosaic.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/polygons.hpp"

namespace edgepipe {
namespace {

Picture in_8_bits(Recipe& recipe, const Picture& source) {
  Picture target = recipe.add_picture(with_pixels(source.format, PixelFormat::nv12));
  const auto run = [format = source.format](const Launch& launch) {
    kernels::cut_to_8_bits(launch.stream, launch.in, format, {launch.out[0], launch.out[1]});
  };
  recipe.add_step({name_of(source.format.pixels) + " to nv12", Access::stream, source.planes,
                   target.planes, run});
  return target;
}

Picture tone_mapped(Recipe& recipe, Picture source) {
  if (layout_of(source.format.pixels).bits == 8)
    source = as_one_of(recipe, source, {PixelFormat::nv12});
  VideoFormat format = with_pixels(source.format, PixelFormat::nv12);
  format.primaries = format.transfer = VideoFormat::kBt709;
  Picture target = recipe.add_picture(in_standard_colors(format));
  const kernels::ToneTables tables(source.format.transfer);
  const auto run = [from = source.format](const Launch& launch) {
    const std::size_t planes = launch.in.size() - 1;
    kernels::tone_map(launch.stream, launch.in.first(planes), from,
                      launch.in_as<kernels::ToneTables>(planes), {launch.out[0], launch.out[1]});
  };
  recipe.add_step({"tone-map", Access::stream,
                   joined(source.planes, {recipe.add_constant(&tables)}), target.planes, run});
  return target;
}

Picture as_gray16(Recipe& recipe, const Picture& source, kernels::SampleChange change) {
  const PixelFormat from = source.format.pixels;
  if (from == PixelFormat::gray16 && change.shift_down == 0 && change.subtracted == 0)
    return source;
  Picture target = recipe.add_picture(with_pixels(source.format, PixelFormat::gray16));
  recipe.add_step({"unpack " + name_of(from), Access::stream, source.planes, target.planes,
                   [from, change](const Launch& launch) {
                     kernels::unpack_gray(launch.stream, launch.in[0], from, launch.out[0], change);
                   }});
  return target;
}

Picture demosaiced(Recipe& recipe, const Picture& mosaic, Bayer pattern, LumaRange range) {
  Picture target = recipe.add_picture(with_pixels(mosaic.format, PixelFormat::rgba));
  recipe.add_step({"demosaic", Access::gather, mosaic.planes, target.planes,
                   [pattern, range](const Launch& launch) {
                     kernels::demosaic(launch.stream, launch.in[0], pattern, range, launch.out[0]);
                   }});
  return target;
}

Picture from_sensor(Recipe& recipe, Picture picture, const Polygons& hidden) {
  const Sensor sensor = std::exchange(picture.format.sensor, {});
  const int stored_bits = layout_of(picture.format.pixels).bits;
  const int bits = sensor.bits > 0 ? sensor.bits : stored_bits;
  const LumaRange range{sensor.black_level, (1 << bits) - 1};
  const bool is_mosaic = sensor.bayer != Bayer::none;
  if (stored_bits > 8) {
    picture = as_gray16(recipe, picture,
                        {sensor.alignment == Alignment::high ? stored_bits - bits : 0,
                         is_mosaic ? 0 : range.black});
  }
  if (is_mosaic)
    return demosaiced(recipe, fill_polygons(recipe, picture, hidden, {}), sensor.bayer, range);
  if (stored_bits > 8 || range.black == 0) return picture;
  const BufferId table = add_table(recipe, [&](int level) {
    return kernels::saturate(((level - range.black) * 255 + range.span() / 2) / range.span());
  });
  return map_luma(recipe, picture, table, "black level");
}

}  // namespace

Picture unpacked(Recipe& recipe, const Picture& source, bool maps_tones, const Polygons& hidden) {
  if (is_gray(source.format.pixels)) return from_sensor(recipe, source, hidden);
  if (maps_tones && is_hdr(source.format)) return tone_mapped(recipe, source);
  return layout_of(source.format.pixels).bits > 8 ? in_8_bits(recipe, source) : source;
}

Picture windowed(Recipe& recipe, const Picture& picture, const kernels::WindowRule& rule) {
  using kernels::Window;
  Picture gray = recipe.add_picture(with_pixels(picture.format, PixelFormat::gray));
  if (std::min(rule.low, rule.high) != kernels::WindowRule::kFromPicture) {
    const Window window{static_cast<float>(rule.low), static_cast<float>(rule.high)};
    recipe.add_step({"window",
                     Access::stream,
                     {picture.planes[0], recipe.add_constant(&window)},
                     gray.planes,
                     [](const Launch& launch) {
                       kernels::apply_window(launch.stream, launch.in[0], launch.in_as<Window>(1),
                                             launch.out[0]);
                     }});
    return gray;
  }
  const auto run = [rule](const Launch& launch) {
    auto* window = launch.out_as<Window>(1);
    kernels::follow_percentiles(launch.stream, launch.in[0], rule, window);
    kernels::apply_window(launch.stream, launch.in[0], window, launch.out[0]);
  };
  // The percentiles read so few samples that they do not count as a pass.
  recipe.add_step({"window by percentiles",
                   Access::stream,
                   picture.planes,
                   {gray.planes[0], recipe.add_plane({sizeof(Window), 1}, BufferRole::kept)},
                   run});
  return gray;
}

}  // namespace edgepipe
