#pragma once

#include "kernels/color.hpp"
#include "kernels/run.hpp"

/// The conversions of color.hpp, as operations for `for_each_patch`.
namespace edgepipe::kernels {

/// Two rows of luma, and the chroma that they share.
struct Nv12Patch {
  static constexpr int kWidth = 8;
  static constexpr int kHeight = 2;
  static constexpr int kPairs = kWidth / 2;

  Run<kWidth> luma[kHeight];
  Run<kPairs, 2> chroma;

  static EDGEPIPE_HOST_DEVICE Nv12Patch load(const Nv12<ConstPlane>& picture, int x, int y) {
    return {{Run<kWidth>::load(picture.luma, x, y), Run<kWidth>::load(picture.luma, x, y + 1)},
            Run<kPairs, 2>::load(picture.chroma, x / 2, y / 2)};
  }

  /// `color_of(row, x, rgb)` gives each pixel's colour.
  template <typename ColorOf>
  static EDGEPIPE_HOST_DEVICE Nv12Patch of_rgb(const ColorTransform& transform,
                                               const ColorOf& color_of) {
    Nv12Patch patch;
    int sums[kPairs][3] = {};
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) {
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        int rgb[3];
        color_of(row, i, rgb);
        patch.luma[row].at(i) = transform.apply(0, rgb[0], rgb[1], rgb[2]);
        EDGEPIPE_UNROLL
        for (int c = 0; c < 3; ++c) sums[i / 2][c] += rgb[c];
      }
    }
    EDGEPIPE_UNROLL
    for (int i = 0; i < kPairs; ++i) {
      patch.chroma.at(i, 0) = transform.apply<2>(1, sums[i][0], sums[i][1], sums[i][2]);
      patch.chroma.at(i, 1) = transform.apply<2>(2, sums[i][0], sums[i][1], sums[i][2]);
    }
    return patch;
  }

  /// One channel of a pixel's colour, yet to be saturated.
  EDGEPIPE_HOST_DEVICE int rgb(const ColorTransform& transform, int black, int row, int x,
                               int channel) const {
    return transform.unsaturated(channel, larger(luma[row].at(x), black), chroma.at(x / 2, 0),
                                 chroma.at(x / 2, 1));
  }

  EDGEPIPE_HOST_DEVICE void store(const Nv12<Plane>& picture, int x, int y) const {
    luma[0].store(picture.luma, x, y);
    luma[1].store(picture.luma, x, y + 1);
    chroma.store(picture.chroma, x / 2, y / 2);
  }
};

struct OnNv12Patches {
  static constexpr int kWidth = Nv12Patch::kWidth;
  static constexpr int kHeight = Nv12Patch::kHeight;
  static constexpr int kPairs = Nv12Patch::kPairs;
};

template <int Channels>
struct Nv12ToRgb : OnNv12Patches {
  Nv12<ConstPlane> source;
  Plane rgb;
  ColorTransform transform;
  int black;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto in = Nv12Patch::load(source, x, y);
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) {
      int out[kWidth * Channels];
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        EDGEPIPE_UNROLL
        for (int c = 0; c < 3; ++c) out[i * Channels + c] = in.rgb(transform, black, row, i, c);
        if constexpr (Channels == 4) out[i * Channels + 3] = 255;
      }
      Run<kWidth, Channels>::saturated(out).store(rgb, x, y + row);
    }
  }
};

template <int Channels>
struct RgbToNv12 : OnNv12Patches {
  ConstPlane rgb;
  Nv12<Plane> target;
  ColorTransform transform;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    using Row = Run<kWidth, Channels>;
    const Row in[] = {Row::load(rgb, x, y), Row::load(rgb, x, y + 1)};
    const auto color_of = [&](int row, int i, int (&color)[3]) {
      EDGEPIPE_UNROLL
      for (int c = 0; c < 3; ++c) color[c] = in[row].at(i, c);
    };
    Nv12Patch::of_rgb(transform, color_of).store(target, x, y);
  }
};

struct ReencodeNv12 : OnNv12Patches {
  Nv12<ConstPlane> source;
  Nv12<Plane> target;
  ColorTransform transform;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto in = Nv12Patch::load(source, x, y);
    Nv12Patch out;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      const int u = in.chroma.at(i / 2, 0);
      const int v = in.chroma.at(i / 2, 1);
      out.luma[0].at(i) = transform.apply(0, in.luma[0].at(i), u, v);
      out.luma[1].at(i) = transform.apply(0, in.luma[1].at(i), u, v);
      // Gray has no chroma under any matrix, so chroma never depends on luma.
      out.chroma.bytes[i] = transform.apply(1 + i % 2, 0, u, v);
    }
    out.store(target, x, y);
  }
};

/// `LumaAt` is the first luma byte of a pixel pair: 0 for yuyv, 1 for uyvy.
template <int LumaAt>
struct PackedToNv12 : OnNv12Patches {
  ConstPlane packed;
  Nv12<Plane> target;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto upper = Run<kPairs, 4>::load(packed, x / 2, y);
    const auto lower = Run<kPairs, 4>::load(packed, x / 2, y + 1);
    Nv12Patch out;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      out.luma[0].at(i) = upper.bytes[2 * i + LumaAt];
      out.luma[1].at(i) = lower.bytes[2 * i + LumaAt];
      const int chroma_at = 2 * i + 1 - LumaAt;
      out.chroma.bytes[i] =
          static_cast<std::uint8_t>((upper.bytes[chroma_at] + lower.bytes[chroma_at] + 1) >> 1);
    }
    out.store(target, x, y);
  }
};

struct OnRuns {
  static constexpr int kWidth = 8;
  static constexpr int kHeight = 1;
};

struct InterleaveChroma : OnRuns {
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

struct SplitChroma : OnRuns {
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
  return static_cast<std::uint8_t>((9798 * red + 19235 * green + 3735 * blue + 16384) >> 15);
}

template <int From, int To, bool Reversed = false>
struct ChangeChannels : OnRuns {
  ConstPlane source;
  Plane target;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    auto in = Run<kWidth, From>::load(source, x, y);
    Run<kWidth, To> out;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      if constexpr (To == 1) {
        out.at(i) = gray_of(in.at(i, 0), in.at(i, 1), in.at(i, 2));
      } else {
        EDGEPIPE_UNROLL
        for (int c = 0; c < 3; ++c) out.at(i, Reversed ? 2 - c : c) = in.at(i, From == 1 ? 0 : c);
        if constexpr (To == 4) out.at(i, 3) = 255;
      }
    }
    out.store(target, x, y);
  }
};

}  // namespace edgepipe::kernels
