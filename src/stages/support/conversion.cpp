#include "stages/support/conversion.hpp"

#include <algorithm>

#include "kernels/color/color.hpp"
#include "kernels/pixel.hpp"
#include "stages/support/deep_pictures.hpp"
#include "stages/support/luma.hpp"

namespace edgepipe {
namespace {

using Run = Launcher;

kernels::Nv12<ConstPlane> nv12_in(const Launch& launch) { return {launch.in[0], launch.in[1]}; }
kernels::Nv12<Plane> nv12_out(const Launch& launch) { return {launch.out[0], launch.out[1]}; }

/// Makes `to` from `from` in one step at most.
class Converter {
 public:
  Converter(Recipe& recipe, const Picture& from, const VideoFormat& to)
      : recipe_(recipe), from_(from), to_(to), shapes_(plane_shapes(to)) {}

  /// Whether there is such a step. Otherwise the way leads through a `waypoint`.
  static bool is_direct(const VideoFormat& from, const VideoFormat& to) {
    if (from.pixels == PixelFormat::bgr) return to.pixels == PixelFormat::rgb;
    if (from.pixels == PixelFormat::gray16) return is_gray(to.pixels);
    if (to.pixels == PixelFormat::nv12) {
      return from.pixels == PixelFormat::nv12 || is_rgb(from.pixels) || same_encoding(from, to);
    }
    if (to.pixels == PixelFormat::i420) {
      const bool has_planes = from.pixels == PixelFormat::nv12 || from.pixels == PixelFormat::gray;
      return has_planes && same_encoding(from, to);
    }
    return !is_yuv(from.pixels) || from.pixels == PixelFormat::nv12 ||
           (from.pixels == PixelFormat::i420 && to.pixels == PixelFormat::gray);
  }

  Picture make() {
    const PixelFormat from = from_.format.pixels;
    if (from == PixelFormat::gray16 && to_.pixels == PixelFormat::gray)
      return windowed(recipe_, from_, {.share = 1 - kUsualWindowSmoothing});
    if (is_gray(from) && is_gray(to_.pixels)) return change_width();
    if (!is_yuv(from) && !is_yuv(to_.pixels)) return change_channels();
    if (from == PixelFormat::gray) return add_neutral_chroma();
    if (to_.pixels == PixelFormat::gray) return keep_luma();
    if (is_rgb(from)) return from_rgb();
    if (is_rgb(to_.pixels)) return to_rgb();
    if (to_.pixels == PixelFormat::i420) return split_chroma();
    if (from == PixelFormat::i420) return interleave_chroma();
    return from == PixelFormat::nv12 ? reencode() : unpack();
  }

 private:
  static bool same_encoding(const VideoFormat& from, const VideoFormat& to) {
    return from.range == to.range && (from.matrix == to.matrix || from.pixels == PixelFormat::gray);
  }

  Picture change_channels() {
    const PixelFormat from = from_.format.pixels;
    const bool swaps = from == PixelFormat::bgr || (is_rgb(from) && to_.pixels == PixelFormat::bgr);
    return whole(for_each_plane(swaps ? kernels::swap_red_and_blue : kernels::change_channels));
  }

  /// Each sample keeps its value.
  Picture change_width() {
    const PixelFormat from =
        from_.format.pixels == PixelFormat::gray ? PixelFormat::gray : PixelFormat::gray16be;
    return whole([from](const Launch& launch) {
      kernels::unpack_gray(launch.stream, launch.in[0], from, launch.out[0]);
    });
  }

  Picture add_neutral_chroma() {
    Picture picture{to_, from_.planes};
    const std::vector<std::uint8_t> neutral(shapes_[1].samples(), 128);
    picture.planes.resize(shapes_.size(), recipe_.add_constant(shapes_[1], neutral));
    return picture;
  }

  Picture keep_luma() {
    Picture luma{to_, {from_.planes[0]}};
    if (from_.format.range == ColorRange::full) return luma;
    const LumaRange range = luma_range(from_.format.range);
    const BufferId table = add_table(recipe_, [&](int level) {
      return kernels::saturate(((level - range.black) * 255 + range.span() / 2) / range.span());
    });
    return map_luma(recipe_, luma, table, operation());
  }

  Picture from_rgb() {
    return whole([encoding = encoding_of(to_)](const Launch& launch) {
      kernels::rgb_to_nv12(launch.stream, launch.in[0], nv12_out(launch), encoding);
    });
  }

  Picture to_rgb() {
    const auto kernel =
        to_.pixels == PixelFormat::bgr ? kernels::nv12_to_bgr : kernels::nv12_to_rgb;
    return whole([kernel, encoding = encoding_of(from_.format)](const Launch& launch) {
      kernel(launch.stream, nv12_in(launch), launch.out[0], encoding);
    });
  }

  Picture split_chroma() {
    return chroma_only([](const Launch& launch) {
      kernels::split_chroma(launch.stream, launch.in[0], launch.out[0], launch.out[1]);
    });
  }

  Picture interleave_chroma() {
    return chroma_only([](const Launch& launch) {
      kernels::interleave_chroma(launch.stream, launch.in[0], launch.in[1], launch.out[0]);
    });
  }

  Picture reencode() {
    return whole([from = encoding_of(from_.format), to = encoding_of(to_)](const Launch& launch) {
      kernels::reencode_nv12(launch.stream, nv12_in(launch), nv12_out(launch), from, to);
    });
  }

  Picture unpack() {
    return whole([order = from_.format.pixels](const Launch& launch) {
      kernels::packed_to_nv12(launch.stream, launch.in[0], order, nv12_out(launch));
    });
  }

  Picture whole(Run run) { return add_step(0, std::move(run)); }
  Picture chroma_only(Run run) { return add_step(1, std::move(run)); }

  Picture add_step(int shared_planes, Run run) {
    const auto first_read = from_.planes.begin() + shared_planes;
    Picture picture{to_, {from_.planes.begin(), first_read}};
    BufferIds writes;
    for (std::size_t i = shared_planes; i < shapes_.size(); ++i) {
      writes.push_back(recipe_.add_plane(shapes_[i]));
      picture.planes.push_back(writes.back());
    }
    recipe_.add_step({operation(), Access::stream, BufferIds(first_read, from_.planes.end()),
                      writes, std::move(run)});
    return picture;
  }

  std::string operation() const {
    const auto name = [&](const VideoFormat& format) {
      return from_.format.pixels == to_.pixels
                 ? name_of(format.matrix) + " " + name_of(format.range)
                 : name_of(format.pixels);
    };
    return name(from_.format) + " to " + name(to_);
  }

  Recipe& recipe_;
  const Picture& from_;
  const VideoFormat& to_;
  std::vector<PlaneShape> shapes_;
};

/// Whether they differ in their tags at most.
bool has_same_samples(const VideoFormat& from, const VideoFormat& to) {
  return from.pixels == to.pixels &&
         (!is_yuv(to.pixels) || (from.matrix == to.matrix && from.range == to.range));
}

/// The format that is next on the way.
VideoFormat waypoint(const VideoFormat& from, const VideoFormat& to) {
  if (from.pixels == PixelFormat::bgr) return with_pixels(from, PixelFormat::rgb);
  if (from.pixels == PixelFormat::gray16) return with_pixels(from, PixelFormat::gray);
  const bool encode_now = from.pixels == PixelFormat::nv12 || is_rgb(from.pixels);
  return with_pixels(encode_now ? to : from, PixelFormat::nv12);
}

}  // namespace

kernels::YuvEncoding encoding_of(const VideoFormat& format) {
  return {format.matrix, format.range};
}

std::vector<kernels::Samples> samples_of(const Color::Rgb& color, const VideoFormat& format) {
  using kernels::saturate;
  if (is_rgb(format.pixels))
    return {{saturate(color[0]), saturate(color[1]), saturate(color[2]), 255}};
  const auto transform = kernels::ColorTransform::rgb_to_yuv(encoding_of(format));
  const auto sample = [&](int row) { return transform.apply(row, color[0], color[1], color[2]); };
  return {{sample(0)}, {sample(1), sample(2)}};
}

VideoFormat with_pixels(VideoFormat format, PixelFormat pixels) {
  if (!is_yuv(pixels) || !is_yuv(format.pixels)) {
    format.matrix = ColorMatrix::bt601;
    format.range = ColorRange::full;
  }
  format.has_alpha = format.has_alpha && pixels == PixelFormat::rgba;
  format.pixels = pixels;
  return format;
}

Picture convert(Recipe& recipe, const Picture& picture, const VideoFormat& format) {
  Picture current = picture;
  if (format.pixels == PixelFormat::gray16 && !is_gray(picture.format.pixels))
    current = convert(recipe, picture, with_pixels(format, PixelFormat::gray));
  while (!has_same_samples(current.format, format)) {
    const VideoFormat next =
        Converter::is_direct(current.format, format) ? format : waypoint(current.format, format);
    current =
        recipe.convert_once(current, next, [&] { return Converter(recipe, current, next).make(); });
  }
  return {format, current.planes};
}

VideoFormat nearest_of(const VideoFormat& format, const std::vector<PixelFormat>& accepted) {
  const PixelFormat from = format.pixels;
  const auto loss = [&](PixelFormat to) {
    if (to == from) return 0;
    if (to == PixelFormat::gray16) return 4;
    if (to == PixelFormat::gray) return is_gray(from) ? 1 : 3;
    if (from == PixelFormat::gray16) return is_rgb(to) ? 3 : 2;
    return is_rgb(to) == is_rgb(from) ? 1 : 2;
  };
  return with_pixels(format, *std::ranges::min_element(accepted, {}, loss));
}

Picture as_one_of(Recipe& recipe, const Picture& picture,
                  const std::vector<PixelFormat>& accepted) {
  return convert(recipe, picture, nearest_of(picture.format, accepted));
}

Picture with_luma_plane(Recipe& recipe, const Picture& picture) {
  if (is_rgb(picture.format.pixels)) return as_one_of(recipe, picture, {PixelFormat::gray});
  return as_one_of(recipe, picture, {PixelFormat::gray, PixelFormat::nv12, PixelFormat::i420});
}

}  // namespace edgepipe
