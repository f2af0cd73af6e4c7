#pragma once

#include <vector>

#include <opencv2/core.hpp>

#include "calibrate/chessboard.hpp"
#include "stages/support/calibration.hpp"

/// Each lens model's least-squares solver. They only go downhill, and may throw `cv::Exception`.
namespace edgepipe::calibrate {

struct Problem {
  std::vector<cv::Point3f> grid;  ///< The board's corners, in squares from its middle.
  std::vector<Corners> seen;      ///< For each view.
  cv::Size picture;
  bool has_all_terms;  ///< If not, the distortion's highest stay at zero.
};

/// One view under a lens. The matrices have a row for each corner's x, and one for its y.
struct SolvedView {
  cv::Vec3d rotation;
  cv::Vec3d translation;
  cv::Mat misses;   ///< From where the model has the corners to where they were seen.
  cv::Mat by_pose;  ///< How rotation and translation move the model's corners.
  cv::Mat by_lens;  ///< Likewise fx, fy, cx, cy, and the distortion's terms that are free.
};

struct Solution {
  Intrinsics camera;
  std::vector<double> distortion;
  std::vector<SolvedView> views = {};
};

Solution solve_pinhole(const Problem& problem, const Intrinsics& guess);
Solution solve_fisheye(const Problem& problem, const Intrinsics& guess);

/// As one column of doubles.
inline cv::Mat as_column(const Corners& corners) {
  cv::Mat column;
  cv::Mat(corners).reshape(1, 2 * static_cast<int>(corners.size())).convertTo(column, CV_64F);
  return column;
}

}  // namespace edgepipe::calibrate
