#pragma once

#include "base/results.hpp"

/// Arithmetic on a `Movement`. Like all of this folder, it has only operations that every processor
/// rounds alike.
namespace edgepipe {

/// `second` after `first`.
inline Movement then(const Movement& first, const Movement& second) {
  return {second.a * first.a - second.b * first.b, second.b * first.a + second.a * first.b,
          second.a * first.dx - second.b * first.dy + second.dx,
          second.b * first.dx + second.a * first.dy + second.dy};
}

inline Movement inverse(const Movement& movement) {
  const double square = movement.a * movement.a + movement.b * movement.b;
  return then({1, 0, -movement.dx, -movement.dy}, {movement.a / square, -movement.b / square});
}

inline Movement shift_by(double x, double y) { return {1, 0, x, y}; }

}  // namespace edgepipe
