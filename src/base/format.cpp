#include "base/format.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

namespace edgepipe {

Fraction as_frame_rate(double rate) {
  const int ntsc = static_cast<int>(std::lrint(rate * 1.001));
  const Fraction by_rate{static_cast<int>(std::lrint(rate * 1000)), 1000};
  const Fraction by_period{1000, std::max(static_cast<int>(std::lrint(1000 / rate)), 1)};
  Fraction exact =
      std::abs(by_period.value() - rate) < std::abs(by_rate.value() - rate) ? by_period : by_rate;
  if (ntsc >= 10 && std::abs(ntsc / 1.001 - rate) < 0.005) exact = {ntsc * 1000, 1001};
  const int common = std::gcd(exact.numerator, exact.denominator);
  return {exact.numerator / common, exact.denominator / common};
}

const PixelLayout& layout_of(PixelFormat pixels) {
  using enum PixelLayout::Colors;
  // clang-format off
  static constexpr std::array<PixelLayout, kNames<PixelFormat>.size()> kLayouts{{
      {none, 8, {{{1}}}},                        // gray
      {yuv, 8, {{{1}, {2, 2, 2}}}},              // nv12
      {rgb, 8, {{{4}}}},                         // rgba
      {yuv, 8, {{{1}, {1, 2, 2}, {1, 2, 2}}}},   // i420
      {yuv, 8, {{{4, 2}}}},                      // yuyv
      {yuv, 8, {{{4, 2}}}},                      // uyvy
      {rgb, 8, {{{3}}}},                         // rgb
      {rgb, 8, {{{3}}}},                         // bgr
      {none, 16, {{{2}}}},                       // gray16
      {none, 16, {{{2}}}},                       // gray16be
      {none, 10, {{{5, 4}}}},                    // packed10
      {none, 12, {{{3, 2}}}},                    // packed12
      {none, 14, {{{7, 4}}}},                    // packed14
      {yuv, 10, {{{2}, {2, 2, 2}, {2, 2, 2}}}},  // i420p10
      {yuv, 10, {{{2}, {2, 2}, {2, 2}}}},        // i422p10
      {yuv, 10, {{{2}, {4, 2, 2}}}},             // p010
  }};
  // clang-format on
  return kLayouts.at(static_cast<std::size_t>(pixels));
}

bool is_rgb(PixelFormat pixels) { return layout_of(pixels).colors == PixelLayout::Colors::rgb; }
bool is_yuv(PixelFormat pixels) { return layout_of(pixels).colors == PixelLayout::Colors::yuv; }
bool is_gray(PixelFormat pixels) { return layout_of(pixels).colors == PixelLayout::Colors::none; }

bool is_hdr(const VideoFormat& format) {
  return is_yuv(format.pixels) &&
         (format.transfer == VideoFormat::kPq || format.transfer == VideoFormat::kHlg);
}

LumaRange luma_range(ColorRange range) {
  return range == ColorRange::limited ? LumaRange{16, 235} : LumaRange{0, 255};
}

ColorMatrix customary_matrix(int height) {
  return height > 576 ? ColorMatrix::bt709 : ColorMatrix::bt601;
}

VideoFormat in_standard_colors(VideoFormat format) {
  constexpr std::array kPrimaries{6, 1, 9};  // In the order of `ColorMatrix`.
  constexpr int kPalPrimaries = 5;
  format.range = ColorRange::limited;
  if (const auto* known = std::ranges::find(kPrimaries, format.primaries);
      known != kPrimaries.end()) {
    format.matrix = static_cast<ColorMatrix>(known - kPrimaries.begin());
  } else if (format.primaries == kPalPrimaries) {
    format.matrix = ColorMatrix::bt601;
  } else {
    format.primaries = kPrimaries.at(static_cast<std::size_t>(format.matrix));
  }
  return format;
}

std::vector<PlaneShape> plane_shapes(const VideoFormat& format) {
  std::vector<PlaneShape> shapes;
  for (const auto& [bytes, across, down] : layout_of(format.pixels).planes) {
    if (bytes > 0)
      shapes.push_back({divide_up(format.width, across), divide_up(format.height, down), bytes});
  }
  return shapes;
}

std::size_t picture_bytes(const VideoFormat& format) {
  std::size_t bytes = 0;
  for (const PlaneShape& shape : plane_shapes(format)) bytes += shape.samples();
  return bytes;
}

std::string describe(const VideoFormat& format) {
  std::string text = fmt::format("{}x{} {}", format.width, format.height, name_of(format.pixels));
  if (is_yuv(format.pixels)) {
    text += fmt::format(" {} {}", name_of(format.matrix), name_of(format.range));
  }
  if (is_hdr(format)) text += format.transfer == VideoFormat::kPq ? " pq" : " hlg";
  if (format.sensor.bayer != Bayer::none) text += " " + name_of(format.sensor.bayer);
  return text;
}

}  // namespace edgepipe
