#pragma once

#include "kernels/composition/marks.hpp"
#include "keys/parameter.hpp"
#include "stages/support/recipe.hpp"
#include "stages/support/word_cache.hpp"

namespace edgepipe {

/// The pixels that a part of the picture touches.
kernels::Corners corners_of(const Bounds& bounds, const VideoFormat& picture);

/// Gathers the marks for one frame of gray, nv12 or rgba. Places are in pixels.
class Sketch {
 public:
  struct Point {
    double x, y;
  };

  Sketch(const VideoFormat& picture, WordCache& words) : picture_(picture), words_(words) {}

  void box(const kernels::Corners& corners, const Color::Rgb& color);
  void line(Point from, Point to, const Color::Rgb& color);

  /// Black on a strip whose lower left corner is there, or as near as the picture allows. Labels
  /// lie over all else. The `figures` are in ASCII, and follow the name.
  void label(const std::string& name, const std::string& figures, Point corner,
             const Color::Rgb& strip);

  std::vector<kernels::Mark> marks() const;

 private:
  int thickness() const { return std::max(1, words_.pen().height() / 16) * 2; }
  kernels::Samples pixel_of(const Color::Rgb& color) const;

  const VideoFormat& picture_;
  WordCache& words_;
  std::vector<kernels::Mark> shapes_;
  std::vector<kernels::Mark> labels_;
};

}  // namespace edgepipe
