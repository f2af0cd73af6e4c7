#include "kernels/deep/deep_video.hpp"

#include <cmath>

#include <opencv2/core.hpp>

#include "kernels/deep/deep_video_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {
namespace {

constexpr double kWhiteNits = 203;

double pq_nits(double signal) {
  const double power = std::pow(signal, 32.0 / 2523);
  const double ratio = std::max(power - 107.0 / 128, 0.0) / (2413.0 / 128 - 2392.0 / 128 * power);
  return 10'000 * std::pow(ratio, 8192.0 / 1305);
}

double hlg_scene_light(double signal) {
  return signal <= 0.5 ? signal * signal / 3
                       : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

/// In the middle of those that `place_of` takes there.
double light_at(int place, int bits) {
  const double fraction = (place % (1 << bits) + 0.5) / (1 << bits);
  return std::min(std::ldexp(1 + fraction, (place >> bits) - ToneTables::kOctaves), 1.0);
}

/// From linear RGB to XYZ, by the ITU-T H.273 code. HDR has BT.2020's unless it says otherwise.
cv::Matx33d primaries_of(int code) {
  cv::Matx33d points(0.708, 0.170, 0.131, 0.292, 0.797, 0.046, 0, 0, 0);
  if (code == 1) points = {0.640, 0.300, 0.150, 0.330, 0.600, 0.060, 0, 0, 0};
  if (code == 11 || code == 12) points = {0.680, 0.265, 0.150, 0.320, 0.690, 0.060, 0, 0, 0};
  for (int i = 0; i < 3; ++i) points(2, i) = 1 - points(0, i) - points(1, i);
  return points * cv::Matx33d::diag(points.inv() * cv::Matx31d(0.3127, 0.3290, 0.3583));
}

ToneSettings settings_for(const VideoFormat& format, const ToneTables* tables) {
  ToneSettings settings{tables,
                        format.transfer == VideoFormat::kHlg,
                        {},
                        {},
                        ColorTransform::rgb_to_yuv({ColorMatrix::bt709, ColorRange::limited})};
  const int unit = format.pixels == PixelFormat::nv12 ? 1 : 4;
  const bool is_full = format.range == ColorRange::full;
  const double luma_span = is_full ? 256 * unit - 1 : 219 * unit;
  const double chroma_span = is_full ? 256 * unit - 1 : 224 * unit;
  const auto decoder = ColorTransform::yuv_to_rgb({format.matrix, ColorRange::full});
  const cv::Matx33d gamut = primaries_of(1).inv() * primaries_of(format.primaries);
  for (int c = 0; c < 3; ++c) {
    const double u = std::ldexp(decoder.weights[c][1], -ColorTransform::kBits) / chroma_span;
    const double v = std::ldexp(decoder.weights[c][2], -ColorTransform::kBits) / chroma_span;
    const double offset = -unit * (luma_range(format.range).black / luma_span + 128 * (u + v));
    for (int i = 0; const double weight : {1 / luma_span, u, v, offset})
      settings.to_signal[c][i++] = static_cast<float>(weight);
    for (int i = 0; i < 3; ++i) settings.to_bt709[c][i] = static_cast<float>(gamut(c, i));
  }
  return settings;
}

template <template <PixelFormat> typename Operation, typename Settings>
void run_on_10_bits(const Stream& stream, std::span<const ConstPlane> source, PixelFormat pixels,
                    const Nv12<Plane>& target, const Settings& settings) {
  const YuvPlanes planes{source[0], source[1], source.back()};
  const auto run = [&](auto kind) {
    for_each_patch(stream, target.luma, decltype(kind){{}, planes, target, settings});
  };
  switch (pixels) {
    case PixelFormat::i420p10: return run(Operation<PixelFormat::i420p10>{});
    case PixelFormat::i422p10: return run(Operation<PixelFormat::i422p10>{});
    default: return run(Operation<PixelFormat::p010>{});
  }
}

}  // namespace

ToneTables::ToneTables(int transfer) {
  constexpr double kHlgPeakNits = 1000;
  for (int i = 0; i < kSignals; ++i) {
    const double signal = static_cast<double>(i) / (kSignals - 1);
    light[i] = static_cast<float>(transfer == VideoFormat::kHlg ? hlg_scene_light(signal)
                                                                : pq_nits(signal) / kWhiteNits);
  }
  for (int i = 0; i < std::ssize(gain); ++i)
    gain[i] = static_cast<float>(kHlgPeakNits / kWhiteNits * std::pow(light_at(i, kGainBits), 0.2));
  for (int i = 0; i < std::ssize(level); ++i)
    level[i] = round_to_byte(static_cast<float>(255 * std::pow(light_at(i, kLevelBits), 1 / 2.4)));
}

void cut_to_8_bits(const Stream& stream, std::span<const ConstPlane> source,
                   const VideoFormat& format, const Nv12<Plane>& target) {
  const int scale = format.range == ColorRange::full ? (255 << 16) / 1023 : 1 << 14;
  run_on_10_bits<CutTo8Bits>(stream, source, format.pixels, target, scale);
}

void tone_map(const Stream& stream, std::span<const ConstPlane> source, const VideoFormat& format,
              const ToneTables* tables, const Nv12<Plane>& target) {
  const ToneSettings settings = settings_for(format, tables);
  if (format.pixels != PixelFormat::nv12)
    return run_on_10_bits<ToneMap>(stream, source, format.pixels, target, settings);
  for_each_patch(stream, target.luma,
                 ToneMap<PixelFormat::nv12>{{}, {source[0], source[1], {}}, target, settings});
}

}  // namespace edgepipe::kernels
