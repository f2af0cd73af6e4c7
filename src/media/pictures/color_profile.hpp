#pragma once

#include <array>
#include <memory>
#include <string>

#include "media/av/library.hpp"

namespace edgepipe {

/// Converts pictures from an ICC profile's colours to sRGB.
class ColorProfile {
 public:
  /// For pictures of 1, 3 or 4 colours: gray, RGB or CMYK.
  ColorProfile(const std::string& icc, int colors);

  /// False if there is none, or it is damaged, or it is for other colours.
  bool is_usable() const { return transform_ != nullptr; }

  /// Whether it is usable, and more than rounding away from sRGB.
  bool matters() const { return matters_; }

  /// In place, in gray, RGB or RGBA. CMYK has to be inverted, as in a JPEG, and becomes RGB with
  /// a fourth byte that means nothing.
  void convert(AVFrame& frame) const;

 private:
  std::shared_ptr<void> transform_;
  std::shared_ptr<void> transform_with_alpha_;
  bool matters_ = false;
};

/// With sRGB's curve, and the x and y of this white, red, green and blue.
std::string profile_of_primaries(const std::array<float, 8>& points);

}  // namespace edgepipe
