#pragma once

#include <string>
#include <vector>

#include "calibrate/fit.hpp"

namespace edgepipe::calibrate {

struct ReviewedFit {
  ViewSet set;  ///< The views that were used.
  Fit fit;
  double tilt;  ///< The largest angle between two views of the board, in degrees.
  std::vector<std::string> advice;
};

/// Leaves out, with a warning, views that fit far worse than the rest. Throws, with the remedy, if
/// the result would mean nothing.
ReviewedFit fit_and_review(ViewSet set, LensModel model);

}  // namespace edgepipe::calibrate
