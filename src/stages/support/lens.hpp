#pragma once

#include "kernels/geometry/remap.hpp"
#include "stages/support/calibration.hpp"

namespace edgepipe {

/// How much of the corrected picture is shown.
enum class View { calibrated, crop, all };

template <>
inline constexpr std::array<std::string_view, 3> kNames<View>{"calibrated", "crop", "all"};

/// Where a calibrated camera sees things, in a picture of one size.
class Lens {
 public:
  Lens(const Calibration& calibration, int width, int height);

  /// Those of a corrected picture of the same size. Only the focal lengths depend on the view.
  Intrinsics intrinsics(View view) const;

  /// For a pixel of the corrected picture. It is not a number behind the camera, or so far out that
  /// the model turns back and would show things twice.
  kernels::Point source_of(kernels::Point pixel, const Intrinsics& corrected) const;

 private:
  /// What the lens multiplies a ray's distance from the axis by.
  double radial_factor(double radius) const;

  /// How many times as far from the centre as this pixel the source's picture reaches.
  double reach_through(kernels::Point pixel) const;

  Calibration calibration_;
  int width_;
  int height_;
  double largest_radius_ = 0;
};

}  // namespace edgepipe
