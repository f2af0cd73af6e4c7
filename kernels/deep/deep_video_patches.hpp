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
  YuvPlanes source;
  Nv12<Plane> target;
  ToneSettings settings;

  template <int Bits>
  static EDGEPIPE_HOST_DEVICE int place_of(float light) {
    constexpr int kDarkest = (127 - ToneTables::kOctaves) << 23;
    return larger(bits_of_float(as_share(light)) - kDarkest, 0) >> (23 - Bits);
  }

  EDGEPIPE_HOST_DEVICE void map(float y, float u, float v, int (&rgb)[3]) const {
    const ToneTables& tables = *settings.tables;
    float wide[3];
    EDGEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float* weights = settings.to_signal[c];
      const float signal = weights[0] * y + (weights[1] * u + weights[2] * v + weights[3]);
      const float rounded = as_share(signal) * (ToneTables::kSignals - 1) + kRounding;
      wide[c] = tables.light[bits_of_float(rounded) & (ToneTables::kSignals - 1)];
    }
    float gain = 1;
    if (settings.is_hlg) {
      const float luminance = 0.2627F * wide[0] + 0.6780F * wide[1] + 0.0593F * wide[2];
      gain = tables.gain[place_of<ToneTables::kGainBits>(luminance)];
    }
    float light[3];
    EDGEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float* weights = settings.to_bt709[c];
      light[c] = weights[0] * wide[0] + weights[1] * wide[1] + weights[2] * wide[2];
    }
    // The brightest channel becomes 1 - 1/(4x), which meets x at one half with the same slope.
    const float peak = larger(larger(light[0], larger(light[1], light[2])) * gain, 0.5F);
    gain *= (peak - 0.25F) / (peak * peak);
    EDGEPIPE_UNROLL
    for (int c = 0; c < 3; ++c)
      rgb[c] = tables.level[place_of<ToneTables::kLevelBits>(larger(light[c] * gain, 0.F))];
  }

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const YuvPatch<Pixels, kHeight> in(source, x, y);
    const auto color_of = [&](int row, int i, int (&rgb)[3]) {
      map(as_float(in.luma(row, i)), as_float(in.chroma(0, i / 2, 0)),
          as_float(in.chroma(0, i / 2, 1)), rgb);
    };
    Patch::of_rgb(settings.to_yuv, color_of).store(target, x, y);
  }
};

}  // namespace edgepipe::kernels
