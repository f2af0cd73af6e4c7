#pragma once

#include <vector>

#include <opencv2/core.hpp>

namespace edgepipe::test {

/// A 640x480 camera whose lens bends a ray at `a` to a * (1 + k1 a^2 + k2 a^4). `a` is a fisheye's
/// angle from the axis, and a pinhole's tangent of it.
struct KnownLens {
  bool is_fisheye;
  double fx;
  double fy;
  double cx;
  double cy;
  double k1;
  double k2;

  /// What a pixel sees; of length 1.
  cv::Vec3d ray(cv::Point2d pixel) const;
};

inline constexpr KnownLens kKnownPinhole{false, 520, 516, 327, 234, -0.25, 0.08};
inline constexpr KnownLens kKnownFisheye{true, 230, 231, 315, 244, -0.03, 0.004};

struct BoardPose {
  cv::Point2d middle;   ///< Where the board's is in the picture.
  double distance;      ///< In squares.
  cv::Vec3d turn = {};  ///< From facing the camera: an axis, as long as the angle in degrees.
};

/// Twelve, all over the picture, at many tilts and distances.
std::vector<BoardPose> varied_poses(const KnownLens& lens);

/// Gray pictures of a board of 9x6 inner corners, with a little noise.
std::vector<cv::Mat> photograph(const KnownLens& lens, const std::vector<BoardPose>& poses);

}  // namespace edgepipe::test
