#pragma once

#include <span>

#include "kernels/pixel.hpp"
#include "kernels/stream.hpp"

/// Painting what differs from frame to frame. It is passed to the kernels by value.
namespace edgepipe::kernels {

/// In pixels. `right` and `bottom` lie just outside.
struct Corners {
  std::int16_t left, top, right, bottom;
};

struct Mark {
  enum class Shape : std::uint8_t { rectangle, glyph, line };

  Corners corners;  ///< A line's two ends.
  Samples color;    ///< A pixel of the picture: its gray, its Y, U and V, or its RGBA.
  Shape shape = Shape::rectangle;
  std::uint16_t detail = 0;  ///< A glyph's first column among the `glyphs`, or a line's width.
};

/// A gray, nv12 or rgba picture to paint on, and the ink of a row of glyphs.
struct Painting {
  Plane first;
  Plane chroma;
  ConstPlane glyphs;
};

/// Paints them in their order.
void paint_marks(const Stream& stream, const Painting& painting, std::span<const Mark> marks);

/// Makes the mask of a `Hiding`, with the 2x2 blocks that the areas touch.
void mask_areas(const Stream& stream, const Plane& mask, std::span<const Corners> areas);

}  // namespace edgepipe::kernels
