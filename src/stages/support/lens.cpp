#include "stages/support/lens.hpp"

#include <algorithm>
#include <cmath>

namespace edgepipe {
namespace {

using kernels::Point;

/// The tangent of 76 degrees. A fisheye may see 90, which no flat picture can hold.
constexpr double kWidestView = 4;

}  // namespace

Lens::Lens(const Calibration& calibration, int width, int height)
    : calibration_(calibration.at_size(width, height)), width_(width), height_(height) {
  // A rational model may have a pole and a zero side by side, which make only a ripple.
  double farthest = 0;
  for (double radius = 0.01; radius < 100; radius *= 1.01) {  // NOLINT(bugprone-float-loop-counter)
    const double seen_at = radius * radial_factor(radius);
    if (seen_at <= farthest && radius > 1.25 * largest_radius_) break;
    if (seen_at <= farthest || seen_at > 1.5 * farthest + 0.1) continue;
    farthest = seen_at;
    largest_radius_ = radius;
  }
}

double Lens::radial_factor(double radius) const {
  const auto& k = calibration_.distortion;
  if (calibration_.model == LensModel::fisheye) {
    const double angle = std::atan(radius);
    const double a = angle * angle;
    return radius == 0 ? 1 : angle * (1 + a * (k[0] + a * (k[1] + a * (k[2] + a * k[3])))) / radius;
  }
  const double r = radius * radius;
  return (1 + r * (k[0] + r * (k[1] + r * k[4]))) / (1 + r * (k[5] + r * (k[6] + r * k[7])));
}

Point Lens::source_of(Point pixel, const Intrinsics& corrected) const {
  const auto unrectified = [&](int axis) {
    const Matrix3& rotation = calibration_.rectification;
    return rotation[0][axis] * (pixel.x - corrected.cx) / corrected.fx +
           rotation[1][axis] * (pixel.y - corrected.cy) / corrected.fy + rotation[2][axis];
  };
  const double depth = unrectified(2);
  if (depth <= 0) return {NAN, NAN};
  const double x = unrectified(0) / depth;
  const double y = unrectified(1) / depth;
  const double r = x * x + y * y;
  if (std::sqrt(r) > largest_radius_) return {NAN, NAN};

  const double factor = radial_factor(std::sqrt(r));
  Point seen{x * factor, y * factor};
  if (calibration_.model == LensModel::pinhole) {
    const auto& k = calibration_.distortion;
    seen.x += 2 * k[2] * x * y + k[3] * (r + 2 * x * x) + r * (k[8] + r * k[9]);
    seen.y += 2 * k[3] * x * y + k[2] * (r + 2 * y * y) + r * (k[10] + r * k[11]);
  }
  const Intrinsics& camera = calibration_.camera;
  return {camera.fx * seen.x + camera.skew * seen.y + camera.cx, camera.fy * seen.y + camera.cy};
}

double Lens::reach_through(Point pixel) const {
  const Intrinsics& usual = calibration_.projection;
  const Point step{pixel.x - usual.cx, pixel.y - usual.cy};
  const auto is_seen = [&](double times) {
    const auto [x, y] = source_of({usual.cx + step.x * times, usual.cy + step.y * times}, usual);
    return x >= 0 && y >= 0 && x <= width_ - 1 && y <= height_ - 1;
  };
  double seen = 0;
  double unseen = kWidestView / std::max(1e-3, std::hypot(step.x / usual.fx, step.y / usual.fy));
  for (int i = 0; i < 32; ++i) (is_seen((seen + unseen) / 2) ? seen : unseen) = (seen + unseen) / 2;
  return seen;
}

Intrinsics Lens::intrinsics(View view) const {
  Intrinsics corrected = calibration_.projection;
  if (view == View::calibrated) return corrected;
  constexpr int kPointsOnSide = 256;
  std::vector<double> reaches;
  for (int i = 0; i <= kPointsOnSide; ++i) {
    const double share = static_cast<double>(i) / kPointsOnSide;
    for (const double side : {0, 1}) {
      reaches.push_back(reach_through({share * (width_ - 1), side * (height_ - 1)}));
      reaches.push_back(reach_through({side * (width_ - 1), share * (height_ - 1)}));
    }
  }
  // The margins are for what lies between those points, and for chroma's larger pixels.
  const double margin = 2.0 / std::max(8, std::min(width_, height_));
  const double reach = view == View::crop ? std::ranges::min(reaches) * (1 - margin)
                                          : std::ranges::max(reaches) * (1 + margin);
  if (reach < 1e-3) return corrected;
  corrected.fx /= reach;
  corrected.fy /= reach;
  return corrected;
}

}  // namespace edgepipe
