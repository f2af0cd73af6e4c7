#pragma once

#include <string>

#include "base/plane.hpp"
#include "keys/parameter.hpp"

namespace edgepipe {

inline constexpr const char* kUsualFont = "DejaVu Sans";

/// An installed font at one size. Pango shapes the text, and takes what the font lacks from others.
/// Nothing is hinted, so the machine's settings make no difference. Safe to use from several
/// threads.
class Pen {
 public:
  static constexpr int kLeastHeight = 12;
  static constexpr int kMostHeight = 1024;

  Pen(std::string font, int line_height) : font_(std::move(font)), height_(line_height) {}

  int height() const { return height_; }
  int margin() const { return height_ / 4; }
  int width(const std::string& text) const;

  /// Adds its ink to a plane of the line's height.
  void draw(const Plane& line, int x, const std::string& text) const;

  /// The first character that no installed font has; empty if there is none.
  std::string first_missing(const std::string& text) const;

 private:
  std::string font_;
  int height_;
};

Parameter font_parameter();

/// Throws `ArgumentError` if it is not installed.
std::string read_font(const Arguments& arguments);

/// Without its last character.
std::string shortened(const std::string& text);

}  // namespace edgepipe
