#pragma once

#include "base/results.hpp"

namespace edgepipe {

/// A Kalman filter for a box that moves steadily. Its noises are in sizes of the box and in
/// seconds, so it suits any picture and any rate of detections.
class BoxFilter {
 public:
  explicit BoxFilter(const Bounds& box);

  void advance(double seconds);

  /// `doubt` is 1 for a detection of the usual accuracy, and more for a worse one.
  void correct(const Bounds& seen, double doubt);

  Bounds box() const;

  /// Widens a box by how uncertain this one's place is.
  Bounds widened(const Bounds& box) const;

 private:
  /// One quantity and its speed.
  struct Estimate {
    double value;
    double variance;
    double speed_variance;
    double speed = 0;
    double covariance = 0;

    void advance(double seconds, double drift, double speed_drift);
    void correct(double seen, double seen_variance);
  };

  struct Axis {
    Axis(double from, double to);
    void advance(double seconds);
    void correct(double from, double to, double doubt);
    double margin() const;

    Estimate center;
    Estimate size;
  };

  Axis x_;
  Axis y_;
};

}  // namespace edgepipe
