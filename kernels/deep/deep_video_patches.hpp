#pragma once

#include "kernels/color/color_patches.hpp"
#include "kernels/deep/deep_video.hpp"
#include "kernels/deep/samples.hpp"

namespace edgepipe::kernels {

struct YuvPlanes {
  ConstPlane luma;
  ConstPlane u;  ///< It has V too, if the two are interleaved.
  ConstPlane v;
};

/// The samples under an `Nv12Patch`.
template <PixelFormat Pixels, int Height>
struct YuvPatch {
  static constexpr int kBytes = Pixels == PixelFormat::nv12 ? 1 : 2;
  static constexpr int kShift = Pixels == PixelFormat::p010 ? 6 : 0;
  static constexpr bool kIsPlanar =
      Pixels == PixelFormat::i420p10 || Pixels == PixelFormat::i422p10;
  static constexpr int kChromaRows = Pixels == PixelFormat::i422p10 ? Height : Height / 2;
  using Luma = PackedRun<8, kBytes>;
  using Chroma = PackedRun<4, kIsPlanar ? kBytes : 2 * kBytes>;

  Luma lumas[Height];
  Chroma chromas[kIsPlanar ? 2 : 1][kChromaRows];

  EDGEPIPE_HOST_DEVICE YuvPatch(const YuvPlanes& planes, int x, int y) {
    const int top = kChromaRows == Height ? y : y / 2;
    Luma::load_rows(planes.luma, x, y, lumas);
    Chroma::load_rows(planes.u, x / 2, top, chromas[0]);
    if constexpr (kIsPlanar) Chroma::load_rows(planes.v, x / 2, top, chromas[1]);
  }

  EDGEPIPE_HOST_DEVICE int luma(int row, int x) const {
    return sample_at<kBytes>(lumas[row], x) >> kShift;
  }

  /// U or V of the 2x2 block at that place among the blocks.
  EDGEPIPE_HOST_DEVICE int chroma(int row, int x, int which) const {
    if constexpr (!kIsPlanar) {
      return sample_at<kBytes>(chromas[0][row], 2 * x + which) >> kShift;
    } else if constexpr (kChromaRows == Height) {
      return (sample_at<2>(chromas[which][2 * row], x) +
              sample_at<2>(chromas[which][2 * row + 1], x) + 1) >>
             1;
    } else {
      return sample_at<2>(chromas[which][row], x);
    }
  }
};

template <PixelFormat Pixels>
struct CutTo8Bits : OnNv12Patches<4> {
  YuvPlanes source;
  Nv12<Plane> target;
  int scale;  ///< With 16 bits of fraction.

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const YuvPatch<Pixels, kHeight> in(source, x, y);
    Patch out;
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) {
      int luma[kWidth];
      int chroma[kWidth];
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        luma[i] = (in.luma(row, i) * scale + 0x8000) >> 16;
        chroma[i] = ((in.chroma(row / 2, i / 2, i % 2) - 512) * scale + 0x808000) >> 16;
      }
      out.luma[row] = Patch::Luma::saturated(luma);
      if (row % 2 == 0) out.chroma[row / 2] = Patch::Chroma::saturated(chroma);
    }
    out.store(target, x, y);
  }
};

struct ToneSettings {
  const ToneTables* tables;
  bool is_hlg;
  float to_signal[3][4];  ///< From Y, U, V and 1 to R', G' and B', which go from 0 to 1.
  float to_bt709[3][3];
  ColorTransform to_yuv;
};

template <PixelFormat Pixels>
struct ToneMap : OnNv12Patches<2> {
  static constexpr int kPixels = kWidth * kHeight;

  YuvPlanes source;
  Nv12<Plane> target;
  ToneSettings settings;

  template <int Bits>
  static EDGEPIPE_HOST_DEVICE int place_of(float light) {
    constexpr int kDarkest = (127 - ToneTables::kOctaves) << 23;
    return (clamp(bits_of_float(light), kDarkest, 127 << 23) - kDarkest) >> (23 - Bits);
  }

  // A CPU vectorises each of these over the patch, but only if they are kept apart.

  EDGEPIPE_HOST_DEVICE void find_signals(const float (&yuv)[3][kPixels],
                                         int (&places)[3][kPixels]) const {
    EDGEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float* weights = settings.to_signal[c];
      EDGEPIPE_UNROLL_ON_GPU
      for (int i = 0; i < kPixels; ++i) {
        const float signal =
            weights[0] * yuv[0][i] + (weights[1] * yuv[1][i] + weights[2] * yuv[2][i] + weights[3]);
        const float rounded = as_share(signal) * (ToneTables::kSignals - 1) + kRounding;
        places[c][i] = bits_of_float(rounded) & (ToneTables::kSignals - 1);
      }
    }
  }

  EDGEPIPE_HOST_DEVICE void find_gains(const float (&wide)[3][kPixels],
                                       float (&gains)[kPixels]) const {
    int places[kPixels];
    EDGEPIPE_UNROLL_ON_GPU
    for (int i = 0; i < kPixels; ++i)
      places[i] = place_of<ToneTables::kGainBits>(0.2627F * wide[0][i] + 0.6780F * wide[1][i] +
                                                  0.0593F * wide[2][i]);
    EDGEPIPE_UNROLL
    for (int i = 0; i < kPixels; ++i)
      gains[i] = settings.is_hlg ? settings.tables->gain[places[i]] : 1;
  }

  EDGEPIPE_HOST_DEVICE void find_levels(const float (&wide)[3][kPixels],
                                        const float (&gains)[kPixels],
                                        int (&places)[3][kPixels]) const {
    EDGEPIPE_UNROLL_ON_GPU
    for (int i = 0; i < kPixels; ++i) {
      float light[3];
      EDGEPIPE_UNROLL
      for (int c = 0; c < 3; ++c) {
        const float* weights = settings.to_bt709[c];
        light[c] = weights[0] * wide[0][i] + weights[1] * wide[1][i] + weights[2] * wide[2][i];
      }
      // The brightest channel becomes 1 - 1/(4x), which meets x at one half with the same slope.
      const float peak = larger(larger(light[0], larger(light[1], light[2])) * gains[i], 0.5F);
      const float gain = gains[i] * ((peak - 0.25F) / (peak * peak));
      EDGEPIPE_UNROLL
      for (int c = 0; c < 3; ++c) places[c][i] = place_of<ToneTables::kLevelBits>(light[c] * gain);
    }
  }

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const YuvPatch<Pixels, kHeight> in(source, x, y);
    float values[3][kPixels];
    EDGEPIPE_UNROLL
    for (int i = 0; i < kPixels; ++i) {
      values[0][i] = as_float(in.luma(i / kWidth, i % kWidth));
      values[1][i] = as_float(in.chroma(0, i % kWidth / 2, 0));
      values[2][i] = as_float(in.chroma(0, i % kWidth / 2, 1));
    }
    int places[3][kPixels];
    find_signals(values, places);
    EDGEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) {
      EDGEPIPE_UNROLL
      for (int i = 0; i < kPixels; ++i) values[c][i] = settings.tables->light[places[c][i]];
    }
    float gains[kPixels];
    find_gains(values, gains);
    find_levels(values, gains, places);
    const auto color_of = [&](int row, int i, int (&rgb)[3]) {
      EDGEPIPE_UNROLL
      for (int c = 0; c < 3; ++c) rgb[c] = settings.tables->level[places[c][row * kWidth + i]];
    };
    Patch::of_rgb(settings.to_yuv, color_of).store(target, x, y);
  }
};

}  // namespace edgepipe::kernels
