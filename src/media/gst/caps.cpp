#include "media/gst/caps.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/error.hpp"

namespace edgepipe::gst {
namespace {

constexpr const char* kNvmm = "memory:NVMM";

constexpr auto kUnknown = GST_VIDEO_FORMAT_UNKNOWN;

/// In the order of `PixelFormat`, and of `ColorMatrix`. Those that are not taken are unknown.
constexpr std::array<GstVideoFormat, kNames<PixelFormat>.size()> kFormats{
    GST_VIDEO_FORMAT_GRAY8,
    GST_VIDEO_FORMAT_NV12,
    GST_VIDEO_FORMAT_RGBA,
    GST_VIDEO_FORMAT_I420,
    GST_VIDEO_FORMAT_YUY2,
    GST_VIDEO_FORMAT_UYVY,
    GST_VIDEO_FORMAT_RGB,
    kUnknown,
    GST_VIDEO_FORMAT_GRAY16_LE,
    GST_VIDEO_FORMAT_GRAY16_BE,
    kUnknown,
    kUnknown,
    kUnknown,
    GST_VIDEO_FORMAT_I420_10LE,
    GST_VIDEO_FORMAT_I422_10LE,
    GST_VIDEO_FORMAT_P010_10LE};
constexpr std::array kMatrices{GST_VIDEO_COLOR_MATRIX_BT601, GST_VIDEO_COLOR_MATRIX_BT709,
                               GST_VIDEO_COLOR_MATRIX_BT2020};

ColorMatrix matrix_of(GstVideoColorMatrix tag, int height) {
  const auto* known = std::ranges::find(kMatrices, tag);
  if (known == kMatrices.end()) return customary_matrix(height);
  return static_cast<ColorMatrix>(known - kMatrices.begin());
}

}  // namespace

std::string_view media_type(const GstCaps* caps) {
  if (caps == nullptr || gst_caps_get_size(caps) == 0) return "";
  return gst_structure_get_name(gst_caps_get_structure(caps, 0));
}

bool is_sound(const GstCaps* caps) {
  return media_type(caps).starts_with("audio/") &&
         media_type(caps) != "audio/x-m4a";  // A container.
}

PlaneShape size_of(const GstCaps* caps) {
  PlaneShape size;
  gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &size.width, "height",
                    G_TYPE_INT, &size.height, nullptr);
  return size;
}

bool is_nv12(const GstCaps* caps) {
  return g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"), "NV12") ==
         0;
}

bool is_nvmm(const GstCaps* caps) {
  return gst_caps_features_contains(gst_caps_get_features(caps, 0), kNvmm) != FALSE;
}

void mark_as_nvmm(GstCaps* caps) {
  gst_caps_set_features(caps, 0, gst_caps_features_new(kNvmm, nullptr));
}

Fraction as_fraction(double rate) {
  Fraction fraction;
  gst_util_double_to_fraction(rate, &fraction.numerator, &fraction.denominator);
  return fraction;
}

GstVideoFormat video_format_of(PixelFormat pixels) {
  return kFormats.at(static_cast<std::size_t>(pixels));
}

Ptr<GstCaps> supported_caps(PixelFormat kind) {
  const PixelLayout& wanted = layout_of(kind);
  std::vector<GstVideoFormat> formats;
  for (std::size_t i = 0; i < kFormats.size(); ++i) {
    const PixelLayout& layout = layout_of(static_cast<PixelFormat>(i));
    const bool takes_any_colors = wanted.bits == 8 && !is_yuv(kind);
    if (kFormats.at(i) != kUnknown && layout.bits == wanted.bits &&
        (takes_any_colors || layout.colors == wanted.colors))
      formats.push_back(kFormats.at(i));
  }
  return Ptr<GstCaps>(gst_video_make_raw_caps(formats.data(), static_cast<guint>(formats.size())));
}

Ptr<GstCaps> caps_of(const VideoFormat& format) {
  Ptr<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING,
      gst_video_format_to_string(video_format_of(format.pixels)),              //
      "width", G_TYPE_INT, format.width, "height", G_TYPE_INT, format.height,  //
      "framerate", GST_TYPE_FRACTION, format.frame_rate.numerator, format.frame_rate.denominator,
      "pixel-aspect-ratio", GST_TYPE_FRACTION, format.pixel_aspect.numerator,
      format.pixel_aspect.denominator, "interlace-mode", G_TYPE_STRING, "progressive", nullptr));
  if (!is_yuv(format.pixels)) return caps;

  const GstVideoColorimetry tags{
      format.range == ColorRange::full ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235,
      kMatrices.at(static_cast<std::size_t>(format.matrix)),
      gst_video_transfer_function_from_iso(format.transfer),
      gst_video_color_primaries_from_iso(format.primaries)};
  gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING,
                      take(gst_video_colorimetry_to_string(&tags)).c_str(), nullptr);
  return caps;
}

Ptr<GstCaps> caps_of(GstPad* pad) {
  GstCaps* current = gst_pad_get_current_caps(pad);
  return Ptr<GstCaps>(current != nullptr ? current : gst_pad_query_caps(pad, nullptr));
}

GstVideoColorimetry stated_tags(const GstCaps* caps) {
  GstVideoColorimetry tags{};
  const gchar* text = gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry");
  if (text != nullptr) gst_video_colorimetry_from_string(&tags, text);
  return tags;
}

GstVideoColorimetry completed(GstVideoColorimetry tags, const GstVideoColorimetry& fallback) {
  if (tags.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) tags.range = fallback.range;
  if (tags.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN) tags.matrix = fallback.matrix;
  if (tags.transfer == GST_VIDEO_TRANSFER_UNKNOWN) tags.transfer = fallback.transfer;
  if (tags.primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN) tags.primaries = fallback.primaries;
  return tags;
}

Ptr<GstCaps> without_tags(const GstCaps* caps) {
  Ptr<GstCaps> untagged(gst_caps_copy(caps));
  gst_structure_remove_field(gst_caps_get_structure(untagged.get(), 0), "colorimetry");
  return untagged;
}

VideoFormat format_of(const GstCaps* caps, const GstVideoColorimetry& fallback) {
  GstVideoInfo info;
  if (gst_video_info_from_caps(&info, caps) == FALSE) throw Error("its picture format is invalid");
  check_picture_size(info.width, info.height);

  const GstVideoColorimetry tags = completed(stated_tags(caps), fallback);
  VideoFormat format;
  if (info.finfo->format != GST_VIDEO_FORMAT_ENCODED)
    format.pixels = static_cast<PixelFormat>(std::ranges::find(kFormats, info.finfo->format) -
                                             kFormats.begin());
  format.width = info.width;
  format.height = info.height;
  format.primaries = static_cast<int>(gst_video_color_primaries_to_iso(tags.primaries));
  format.transfer = static_cast<int>(gst_video_transfer_function_to_iso(tags.transfer));
  format.has_alpha = format.pixels == PixelFormat::rgba;
  format.pixel_aspect = {info.par_n, info.par_d};
  format.frame_rate = {info.fps_n, info.fps_d};
  format.is_interlaced = GST_VIDEO_INFO_IS_INTERLACED(&info);
  if (is_yuv(format.pixels)) {
    format.matrix = matrix_of(tags.matrix, info.height);
    const bool full = tags.range == GST_VIDEO_COLOR_RANGE_0_255;
    format.range = full ? ColorRange::full : ColorRange::limited;
  }
  return format;
}

void check_picture_size(int width, int height) {
  if (std::min(width, height) >= 1 && std::max(width, height) <= kMaxPictureSide) return;
  throw Error(fmt::format("its pictures are {}x{}, and each side must be from 1 to {}", width,
                          height, kMaxPictureSide));
}

}  // namespace edgepipe::gst
