#include "tests/support/chessboards.hpp"

#include <cmath>
#include <numbers>

#include <opencv2/core/affine.hpp>
#include <opencv2/imgproc.hpp>

namespace edgepipe::test {
namespace {

constexpr int kPrintedSquare = 40;

/// 10x7 squares, in a margin of one.
cv::Mat printed_board() {
  cv::Mat_<std::uint8_t> squares(9, 12, 225);
  for (int y = 1; y < 8; ++y) {
    for (int x = 1 + y % 2; x < 11; x += 2) squares(y, x) = 30;
  }
  cv::Mat print;
  cv::resize(squares, print, {}, kPrintedSquare, kPrintedSquare, cv::INTER_NEAREST);
  cv::GaussianBlur(print, print, {}, 1.5);
  return print;
}

/// From a ray to the pixel of the print that it meets, in homogeneous coordinates.
cv::Matx33d ray_to_print(const KnownLens& lens, const BoardPose& pose, cv::Size print) {
  const cv::Vec3d toward = lens.ray(pose.middle);
  const cv::Vec3d axis = cv::Vec3d(0, 0, 1).cross(toward);
  const cv::Matx33d r = cv::Affine3d(cv::normalize(axis) * std::acos(toward[2])).rotation() *
                        cv::Affine3d(pose.turn * std::numbers::pi / 180).rotation();
  const cv::Vec3d t = toward * pose.distance;
  const cv::Matx33d board_to_ray(r(0, 0), r(0, 1), t[0], r(1, 0), r(1, 1), t[1], r(2, 0), r(2, 1),
                                 t[2]);
  const cv::Matx33d board_to_print(kPrintedSquare, 0, (print.width - 1) / 2.0, 0, kPrintedSquare,
                                   (print.height - 1) / 2.0, 0, 0, 1);
  return board_to_print * board_to_ray.inv();
}

}  // namespace

cv::Vec3d KnownLens::ray(cv::Point2d pixel) const {
  const double x = (pixel.x - cx) / fx;
  const double y = (pixel.y - cy) / fy;
  const double bent = std::max(1e-9, std::hypot(x, y));
  double a = bent;
  for (int i = 0; i < 12; ++i) a = bent / (1 + a * a * (k1 + k2 * a * a));
  const double angle = is_fisheye ? a : std::atan(a);
  return {std::sin(angle) * x / bent, std::sin(angle) * y / bent, std::cos(angle)};
}

std::vector<BoardPose> varied_poses(const KnownLens& lens) {
  std::vector<BoardPose> poses{{{320, 240}, 15, {30, 0, 5}},     {{310, 250}, 15, {0, 35, -10}},
                               {{330, 235}, 18, {-25, -25, 80}}, {{320, 230}, 13, {-20, 10, 0}},
                               {{140, 115}, 25, {15, -20, 0}},   {{505, 115}, 25, {20, 20, 0}},
                               {{140, 365}, 25, {-20, -15, 0}},  {{505, 365}, 25, {-15, 20, 0}},
                               {{135, 240}, 22, {0, -30, 0}},    {{505, 240}, 22, {0, 30, 0}},
                               {{320, 110}, 22, {30, 0, 0}},     {{320, 370}, 22, {-30, 0, 0}}};
  for (BoardPose& pose : poses) pose.distance *= lens.fx / kKnownPinhole.fx;
  return poses;
}

std::vector<cv::Mat> photograph(const KnownLens& lens, const std::vector<BoardPose>& poses) {
  cv::Mat_<cv::Vec3f> rays(480, 640);
  rays.forEach([&](cv::Vec3f& ray, const int* at) { ray = lens.ray(cv::Point(at[1], at[0])); });
  const cv::Mat print = printed_board();
  cv::RNG random(1);
  std::vector<cv::Mat> pictures;
  for (const BoardPose& pose : poses) {
    cv::Mat met;
    cv::transform(rays, met, ray_to_print(lens, pose, print.size()));
    std::vector<cv::Mat> parts;
    cv::split(met, parts);
    const cv::Mat ahead = cv::max(parts[2], 1e-4);
    cv::Mat picture;
    cv::remap(print, picture, parts[0] / ahead, parts[1] / ahead, cv::INTER_LINEAR,
              cv::BORDER_CONSTANT, 140);
    cv::GaussianBlur(picture, picture, {}, 0.6);
    cv::Mat grain(picture.size(), CV_8U);
    random.fill(grain, cv::RNG::UNIFORM, 0, 4);
    pictures.emplace_back(picture + grain);
  }
  return pictures;
}

}  // namespace edgepipe::test
