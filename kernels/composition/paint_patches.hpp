#pragma once

#include "kernels/composition/paint.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels {

template <int Channels>
struct Fill {
  static constexpr int kWidth = 16 / Channels;
  static constexpr int kHeight = 4;

  Plane target;
  Samples color;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int top) const {
    Run<kWidth, Channels> run;
    EDGEPIPE_UNROLL
    for (int i = 0; i < 16; ++i) run.bytes[i] = color.channels[i % Channels];
    for (int y = top; y < top + kHeight; ++y) run.store(target, x, y);
  }
};

template <int Channels>
struct Hide {
  static constexpr int kWidth = 16 / Channels;
  static constexpr int kBlock = Channels == 2 ? 1 : 2;  ///< The pixels along the side of a bit.
  static constexpr int kHeight = kBlock;

  ConstPlane source;
  Plane target;
  Hiding hiding;

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int x, int top, const Writer& writer) const {
    const unsigned bits = hiding.mask.row(top / kBlock)[x / kBlock / 8] >> (x / kBlock % 8);
    EDGEPIPE_UNROLL
    for (int y = top; y < top + kHeight; ++y) {
      auto run = Run<kWidth, Channels>::load(source, x, y);
      if (bits != 0) cover_up(run, bits, x, y);
      writer.store(run, target, x, y);
    }
  }

  /// Of the cover's pixel under the centre of this one.
  static EDGEPIPE_HOST_DEVICE unsigned stretched(int position, int size, int cover_size) {
    return cover_size == 1 ? 0 : (2U * smaller(position, size - 1) + 1) * cover_size / (2U * size);
  }

  EDGEPIPE_HOST_DEVICE void cover_up(Run<kWidth, Channels>& run, unsigned bits, int x,
                                     int y) const {
    const ConstPlane& cover = hiding.cover;
    const std::uint8_t* row =
        cover.row(static_cast<int>(stretched(y, target.height, cover.height)));
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      if ((bits >> i / kBlock & 1) == 0) continue;
      const std::uint8_t* pixel = row + stretched(x + i, target.width, cover.width) * Channels;
      EDGEPIPE_UNROLL
      for (int c = 0; c < Channels; ++c) run.at(i, c) = pixel[c];
    }
  }
};

template <int Channels>
struct LayOver {
  static constexpr int kWidth = 4;
  static constexpr int kHeight = 1;

  ConstPlane colors;
  ConstPlane shares;
  Plane target;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto share = Run<kWidth>::load(shares, x, y);
    const auto over = Run<kWidth, Channels>::load(colors, x, y);
    auto run = Run<kWidth, Channels>::load(target, x, y);
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth * Channels; ++i)
      run.bytes[i] = static_cast<std::uint8_t>(
          interpolate(run.bytes[i], over.bytes[i], share.bytes[i / Channels]));
    run.store(target, x, y);
  }
};

struct Letter {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  Plane target;
  Lettering text;

  EDGEPIPE_HOST_DEVICE int ink(int x, int y) const {
    return text.ink.row(text.digits[text.digit_of_column[x]] * text.line_height + y)[x];
  }

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const int share = target.channels != 2
                          ? ink(x, y)
                          : (ink(2 * x, 2 * y) + ink(2 * x + 1, 2 * y) + ink(2 * x, 2 * y + 1) +
                             ink(2 * x + 1, 2 * y + 1) + 2) /
                                4;
    for (int c = 0; c < target.channels; ++c) {
      const int at = x * target.channels + c;
      const int backed =
          interpolate(target.row(y)[at], text.backing.channels[c], text.backing_opacity);
      target.row(y)[at] =
          static_cast<std::uint8_t>(interpolate(backed, text.color.channels[c], share));
    }
  }
};

}  // namespace edgepipe::kernels
