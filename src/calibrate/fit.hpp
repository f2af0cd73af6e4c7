#pragma once

#include <optional>
#include <vector>

#include "calibrate/views.hpp"
#include "stages/support/calibration.hpp"

namespace edgepipe::calibrate {

struct FittedView {
  double error;      ///< The root mean square of its corners' distances from the model, in pixels.
  cv::Vec3d normal;  ///< Of the board, as the camera sees it.
  double distance;   ///< Of the board's middle, in squares.
};

struct Fit {
  Calibration calibration;
  std::vector<FittedView> views;
  double error;  ///< Like a view's, of all corners.

  /// The standard deviation of the focal lengths, as a share of them. It may be infinite.
  double focal_uncertainty;
};

/// The lens that explains the views best; nothing if the solver finds none.
std::optional<Fit> fit_lens(const ViewSet& set, LensModel model);

}  // namespace edgepipe::calibrate
