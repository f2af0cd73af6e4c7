#pragma once

#include <cstdint>

#include "base/plane.hpp"
#include "kernels/pixel.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

void fill(const Stream& stream, const Plane& target, Samples color);

/// Copies a plane, but takes the pixels that `mask` names from `cover`, which is stretched over the
/// whole of it. The mask has a bit for each chroma pixel, or each 2x2 of any other plane, from the
/// lowest bit up.
void hide(const Stream& stream, const ConstPlane& source, const Plane& target,
          const ConstPlane& mask, const ConstPlane& cover);

/// A line of text whose digits change.
struct Lettering {
  static constexpr int kMaxDigits = 15;

  /// How much ink each pixel has. With digits there are ten lines, one below the other: the first
  /// has every digit as 0, and so on.
  ConstPlane ink;

  /// For each of its columns, which of `digits` it belongs to. The first is for all the rest.
  const std::uint8_t* digit_of_column;
  std::uint8_t digits[kMaxDigits + 1];
  int line_height;
  Samples color;
  Samples backing;
  int backing_opacity;  ///< Out of 255.
};

/// Draws over a target of the line's size, or less. One of two channels is chroma, of half that
/// size.
void letter(const Stream& stream, const Plane& target, const Lettering& text);

}  // namespace edgepipe::kernels
