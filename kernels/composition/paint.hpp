#pragma once

#include <cstdint>

#include "kernels/jobs.hpp"
#include "kernels/pixel.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

void fill(const Stream& stream, const Plane& target, Samples color);

struct Hiding {
  ConstPlane mask;   ///< A bit for each chroma pixel, or 2x2 of another plane, from the lowest up.
  ConstPlane cover;  ///< Stretched over the whole plane.
};

/// Copies each plane, but takes the pixels that the mask names from the cover.
void hide(const Stream& stream, const PlaneJobs& jobs, const PerPlane<Hiding>& hidings);

/// Moves each of the target's pixels towards its colour, by its share out of 255. The three have
/// one size.
void lay_over(const Stream& stream, const ConstPlane& colors, const ConstPlane& shares,
              const Plane& target);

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
