#pragma once

#include <string>
#include <string_view>

#include "base/plane.hpp"

namespace edgepipe {

/// OpenCV's stroke font at one size. It has only ASCII, and its digits are all of one width.
class Pen {
 public:
  static constexpr int kLeastHeight = 12;
  static constexpr int kMostHeight = 1024;

  explicit Pen(int line_height);

  int height() const { return height_; }
  int margin() const { return height_ / 4; }
  int advance(char letter) const;
  int width(std::string_view text) const;

  /// Returns where the next letter goes.
  int draw(const Plane& line, int x, char letter) const;

 private:
  int height_;
  double scale_;
  int thickness_;
};

/// With '?' for each other character.
std::string in_ascii(const std::string& text);

}  // namespace edgepipe
