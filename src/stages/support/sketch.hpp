#pragma once

#include "kernels/composition/marks.hpp"
#include "keys/parameter.hpp"
#include "stages/support/pen.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// The pixels that a part of the picture touches.
kernels::Corners corners_of(const Bounds& bounds, const VideoFormat& picture);

/// Every glyph at one size, side by side in a constant.
struct Glyphs {
  static constexpr int kMostHeight = 256;

  Glyphs(Recipe& recipe, int line_height);

  Pen pen;
  int overhang;              ///< How far a glyph's ink may reach past its own width.
  std::vector<int> columns;  ///< Where each begins, from the space on, and where the last ends.
  BufferId ink;
};

/// Gathers the marks for one frame of gray, nv12 or rgba. Places are in pixels.
class Sketch {
 public:
  struct Point {
    double x, y;
  };

  Sketch(const VideoFormat& picture, const Glyphs& glyphs) : picture_(picture), glyphs_(glyphs) {}

  void box(const kernels::Corners& corners, const Color::Rgb& color);
  void line(Point from, Point to, const Color::Rgb& color);

  /// Black on a strip whose lower left corner is there, or as near as the picture allows. Labels
  /// lie over all else.
  void label(const std::string& text, Point corner, const Color::Rgb& strip);

  std::vector<kernels::Mark> marks() const;

 private:
  int thickness() const { return std::max(1, glyphs_.pen.height() / 16) * 2; }
  kernels::Samples pixel_of(const Color::Rgb& color) const;

  const VideoFormat& picture_;
  const Glyphs& glyphs_;
  std::vector<kernels::Mark> shapes_;
  std::vector<kernels::Mark> labels_;
};

}  // namespace edgepipe
