#include "stages/tracking/box_filter.hpp"

#include <cmath>

namespace edgepipe {
namespace {

// Standard deviations, in sizes of the box. A drift's is over one second.
constexpr double kDetectorNoise = 0.08;
constexpr double kPlaceDrift = 0.05;
constexpr double kSizeDrift = 0.2;
constexpr double kSpeedDrift = 0.5;
constexpr double kFirstSpeed = 15;

constexpr double kLeastSize = 1e-4;

double square(double value) { return value * value; }

}  // namespace

void BoxFilter::Estimate::advance(double seconds, double drift, double speed_drift) {
  const double added = square(speed_drift) * seconds;
  value += speed * seconds;
  variance += (2 * covariance + (speed_variance + added / 3) * seconds + square(drift)) * seconds;
  covariance += (speed_variance + added / 2) * seconds;
  speed_variance += added;
}

void BoxFilter::Estimate::correct(double seen, double seen_variance) {
  const double total = variance + seen_variance;
  const double gain = variance / total;
  const double speed_gain = covariance / total;
  speed += speed_gain * (seen - value);
  value += gain * (seen - value);
  speed_variance -= speed_gain * covariance;
  covariance *= 1 - gain;
  variance *= 1 - gain;
}

// A size has no speed, or a box that is being covered would shrink to nothing.
BoxFilter::Axis::Axis(double from, double to)
    : center{(from + to) / 2, square(kDetectorNoise * (to - from)),
             square(kFirstSpeed * (to - from))},
      size{std::max(to - from, kLeastSize), square(2 * kDetectorNoise * (to - from)), 0} {}

void BoxFilter::Axis::advance(double seconds) {
  center.advance(seconds, kPlaceDrift * size.value, kSpeedDrift * size.value);
  size.advance(seconds, kSizeDrift * size.value, 0);
}

void BoxFilter::Axis::correct(double from, double to, double doubt) {
  const double noise = square(doubt * kDetectorNoise * size.value);
  // A box that lacks a part of its object, or takes in a neighbour, is off centre by half of that.
  center.correct((from + to) / 2, noise + square((to - from - size.value) / 2));
  size.correct(std::max(to - from, kLeastSize), 4 * noise);
}

double BoxFilter::Axis::margin() const { return std::min(std::sqrt(center.variance), size.value); }

BoxFilter::BoxFilter(const Bounds& box) : x_(box.left, box.right), y_(box.top, box.bottom) {}

void BoxFilter::advance(double seconds) {
  x_.advance(seconds);
  y_.advance(seconds);
}

void BoxFilter::correct(const Bounds& seen, double doubt) {
  x_.correct(seen.left, seen.right, doubt);
  y_.correct(seen.top, seen.bottom, doubt);
}

Bounds BoxFilter::box() const {
  const double x = x_.center.value;
  const double y = y_.center.value;
  return Bounds{x, y, x, y}.widened(x_.size.value / 2, y_.size.value / 2);
}

Bounds BoxFilter::widened(const Bounds& box) const { return box.widened(x_.margin(), y_.margin()); }

}  // namespace edgepipe
