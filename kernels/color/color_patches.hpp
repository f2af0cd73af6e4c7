#pragma once

#include "kernels/color/color.hpp"
#include "kernels/run.hpp"

/// The conversions of color.hpp, as operations for `for_each_patch`.
namespace edgepipe::kernels {

/// Rows of luma, and the chroma that each two of them share.
template <int Height>
struct Nv12Patch {
  static constexpr int kWidth = 8;
  static constexpr int kPairs = kWidth / 2;
  using Luma = PackedRun<kWidth>;
  using Chroma = PackedRun<kPairs, 2>;

  Luma luma[Height];
  Chroma chroma[Height / 2];

  static EDGEPIPE_HOST_DEVICE Nv12Patch load(const Nv12<ConstPlane>& picture, int x, int y) {
    Nv12Patch patch;
    Luma::load_rows(picture.luma, x, y, patch.luma);
    Chroma::load_rows(picture.chroma, x / 2, y / 2, patch.chroma);
    return patch;
  }

  /// `color_of(row, x, rgb)` gives each pixel's colour.
  template <typename ColorOf>
  static EDGEPIPE_HOST_DEVICE Nv12Patch of_rgb(const ColorTransform& transform,
                                               const ColorOf& color_of) {
    Nv12Patch patch;
    int sums[Height / 2][kPairs][3] = {};
    EDGEPIPE_UNROLL
    for (int row = 0; row < Height; ++row) {
      int samples[kWidth];
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        int rgb[3];
        color_of(row, i, rgb);
        samples[i] = transform.unsaturated(0, rgb[0], rgb[1], rgb[2]);
        EDGEPIPE_UNROLL
        for (int c = 0; c < 3; ++c) sums[row / 2][i / 2][c] += rgb[c];
      }
      patch.luma[row] = Luma::saturated(samples);
      if (row % 2 == 0) continue;
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        const int* sum = sums[row / 2][i / 2];
        samples[i] = transform.unsaturated<2>(1 + i % 2, sum[0], sum[1], sum[2]);
      }
      patch.chroma[row / 2] = Chroma::saturated(samples);
    }
    return patch;
  }

  /// One output of the transform for a pixel, yet to be saturated. Its luma is at least `black`.
  EDGEPIPE_HOST_DEVICE int transformed(const ColorTransform& transform, int black, int row, int x,
                                       int output) const {
    return transform.unsaturated(output, larger(luma[row].at(x), black),
                                 chroma[row / 2].at(x / 2, 0), chroma[row / 2].at(x / 2, 1));
  }

  EDGEPIPE_HOST_DEVICE void store(const Nv12<Plane>& picture, int x, int y) const {
    Luma::store_rows(luma, picture.luma, x, y);
    Chroma::store_rows(chroma, picture.chroma, x / 2, y / 2);
  }
};

template <int Height>
struct OnNv12Patches {
  using Patch = Nv12Patch<Height>;
  static constexpr int kWidth = Patch::kWidth;
  static constexpr int kHeight = Height;
};

template <int Channels>
struct Nv12ToRgb : OnNv12Patches<4> {
  Nv12<ConstPlane> source;
  Plane rgb;
  ColorTransform transform;
  int black;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto in = Patch::load(source, x, y);
    PackedRun<kWidth, Channels> rows[kHeight];
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) {
      int out[kWidth * Channels];
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        EDGEPIPE_UNROLL
        for (int c = 0; c < 3; ++c)
          out[i * Channels + c] = in.transformed(transform, black, row, i, c);
        if constexpr (Channels == 4) out[i * Channels + 3] = 255;
      }
      rows[row] = PackedRun<kWidth, Channels>::saturated(out);
    }
    PackedRun<kWidth, Channels>::store_rows(rows, rgb, x, y);
  }
};

template <int Channels>
struct RgbToNv12 : OnNv12Patches<4> {
  ConstPlane rgb;
  Nv12<Plane> target;
  ColorTransform transform;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    PackedRun<kWidth, Channels> in[kHeight];
    PackedRun<kWidth, Channels>::load_rows(rgb, x, y, in);
    const auto color_of = [&](int row, int i, int (&color)[3]) {
      EDGEPIPE_UNROLL
      for (int c = 0; c < 3; ++c) color[c] = in[row].at(i, c);
    };
    Patch::of_rgb(transform, color_of).store(target, x, y);
  }
};

struct ReencodeNv12 : OnNv12Patches<4> {
  Nv12<ConstPlane> source;
  Nv12<Plane> target;
  ColorTransform transform;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto in = Patch::load(source, x, y);
    Patch out;
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) {
      const Patch::Chroma& pairs = in.chroma[row / 2];
      int luma[kWidth];
      int chroma[kWidth];
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        luma[i] = in.transformed(transform, 0, row, i, 0);
        // Gray has no chroma under any matrix, so chroma never depends on luma.
        chroma[i] = transform.unsaturated(1 + i % 2, 0, pairs.at(i / 2, 0), pairs.at(i / 2, 1));
      }
      out.luma[row] = Patch::Luma::saturated(luma);
      if (row % 2 == 0) out.chroma[row / 2] = Patch::Chroma::saturated(chroma);
    }
    out.store(target, x, y);
  }
};

/// `LumaAt` is the first luma byte of a pixel pair: 0 for yuyv, 1 for uyvy.
template <int LumaAt>
struct PackedToNv12 : OnNv12Patches<2> {
  ConstPlane packed;
  Nv12<Plane> target;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    PackedRun<Patch::kPairs, 4> in[kHeight];
    PackedRun<Patch::kPairs, 4>::load_rows(packed, x / 2, y, in);
    Patch out;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth / 4; ++i) {
      const auto every_other = [&](int row, int first) {
        return channel_of(PackedRun<4, 2>{{in[row].words[2 * i], in[row].words[2 * i + 1]}}, first);
      };
      out.luma[0].words[i] = every_other(0, LumaAt);
      out.luma[1].words[i] = every_other(1, LumaAt);
      // Four means at once, rounded up.
      const std::uint32_t upper = every_other(0, 1 - LumaAt);
      const std::uint32_t lower = every_other(1, 1 - LumaAt);
      out.chroma[0].words[i] = (upper | lower) - ((upper ^ lower) >> 1 & 0x7f7f7f7f);
    }
    out.store(target, x, y);
  }
};

template <int Height>
struct OnRuns {
  static constexpr int kWidth = 8;
  static constexpr int kHeight = Height;
};

struct InterleaveChroma : OnRuns<1> {
  ConstPlane u;
  ConstPlane v;
  Plane chroma;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const Run<kWidth> in[] = {Run<kWidth>::load(u, x, y), Run<kWidth>::load(v, x, y)};
    Run<kWidth, 2> out;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      out.at(i, 0) = in[0].bytes[i];
      out.at(i, 1) = in[1].bytes[i];
    }
    out.store(chroma, x, y);
  }
};

struct SplitChroma : OnRuns<1> {
  ConstPlane chroma;
  Plane u;
  Plane v;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    auto in = Run<kWidth, 2>::load(chroma, x, y);
    Run<kWidth> out[2];
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      out[0].at(i) = in.at(i, 0);
      out[1].at(i) = in.at(i, 1);
    }
    out[0].store(u, x, y);
    out[1].store(v, x, y);
  }
};

EDGEPIPE_HOST_DEVICE std::uint8_t gray_of(int red, int green, int blue) {
  // Doubled, so that the result is a whole byte of the sum.
  return static_cast<std::uint8_t>(2 * (9798 * red + 19235 * green + 3735 * blue + 16384) >> 16);
}

template <int From, int To, bool Reversed = false>
struct ChangeChannels : OnRuns<4> {
  ConstPlane source;
  Plane target;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    PackedRun<kWidth, From> in[kHeight];
    PackedRun<kWidth, To> out[kHeight];
    PackedRun<kWidth, From>::load_rows(source, x, y, in);
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) out[row] = changed(in[row]);
    PackedRun<kWidth, To>::store_rows(out, target, x, y);
  }

  static EDGEPIPE_HOST_DEVICE PackedRun<kWidth, To> changed(const PackedRun<kWidth, From>& in) {
    Run<kWidth, To> out;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      if constexpr (To == 1) {
        out.at(i) = gray_of(in.at(i, 0), in.at(i, 1), in.at(i, 2));
      } else {
        EDGEPIPE_UNROLL
        for (int c = 0; c < 3; ++c)
          out.at(i, Reversed ? 2 - c : c) = Run<kWidth, From>::of(in).at(i, From == 1 ? 0 : c);
        if constexpr (To == 4) out.at(i, 3) = 255;
      }
    }
    return out.packed();
  }
};

}  // namespace edgepipe::kernels
