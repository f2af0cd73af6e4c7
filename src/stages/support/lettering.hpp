#pragma once

#include <string>
#include <string_view>

#include "kernels/composition/paint.hpp"
#include "keys/parameter.hpp"
#include "stages/support/pen.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

enum class Corner { top_left, top_right, bottom_left, bottom_right, center };
enum class ClockFace { none, local, utc, video };

template <>
inline constexpr std::array<std::string_view, 5> kNames<Corner>{
    "top_left", "top_right", "bottom_left", "bottom_right", "center"};
template <>
inline constexpr std::array<std::string_view, 4> kNames<ClockFace>{"none", "local", "utc", "video"};

struct CaptionStyle {
  std::string label;
  ClockFace clock = ClockFace::none;
  Corner position = Corner::top_left;
  double size = 0.05;  ///< The line's height, as a share of the room's.
  Color::Rgb color = {255, 255, 255};
  double backing = 0.6;  ///< The opacity of the black behind it.
  std::string font = kUsualFont;
};

/// A line of text on a canvas. Its glyphs are drawn once, and each frame only picks the digits.
class Caption {
 public:
  /// A line that is too long for the room is made smaller, and then its label is cut.
  Caption(Recipe& recipe, const VideoFormat& canvas, const Rectangle& room,
          const CaptionStyle& style);

  const BufferIds& buffers() const { return buffers_; }
  bool has_clock() const { return clock_ != ClockFace::none; }

  /// Draws on the launch's output. `planes` are those of `buffers`; returns what follows them.
  const ConstPlane* draw(const Launch& launch, const ConstPlane* planes) const;

 private:
  ClockFace clock_;
  Rectangle area_;
  BufferIds buffers_;
  std::vector<kernels::Lettering> by_plane_;
};

}  // namespace edgepipe
