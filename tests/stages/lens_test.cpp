// undistort, against OpenCV's calib3d.

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/support/process.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

const cv::Size kSize(640, 480);
const cv::Matx33d kCamera(440, 0, 325, 0, 436, 236, 0, 0, 1);

class Lenses : public Workspace {
 protected:
  void save(const std::string& name, const std::vector<double>& distortion,
            bool is_fisheye = false) const {
    cv::FileStorage file(path(name), cv::FileStorage::WRITE);
    file << "calibration_time" << "Fri 12:00:01" << "image_width" << kSize.width << "image_height"
         << kSize.height;
    file << "fisheye_model" << (is_fisheye ? 1 : 0) << "camera_matrix" << cv::Mat(kCamera)
         << "distortion_coefficients" << cv::Mat(distortion);
  }

  static cv::Mat undistort(const std::string& file, const cv::Mat& picture,
                           const std::string& view = "calibrated") {
    return cpu_backend().apply(
        fmt::format("{{type: undistort, calibration: '{}', view: {}}}", file, view), picture);
  }

  /// Two ramps that rise by 16 a pixel and fold back show where each pixel came from.
  static void expect_map(const std::string& file, const cv::Mat& xs, const cv::Mat& ys,
                         cv::Size size = kSize) {
    for (const int axis : {0, 1}) {
      cv::Mat_<std::uint8_t> ramps(size);
      ramps.forEach(
          [&](std::uint8_t& sample, const int* at) { sample = 16 * std::abs(at[axis] % 30 - 15); });
      cv::Mat expected;
      cv::remap(ramps, expected, xs, ys, cv::INTER_LINEAR);
      const cv::Mat inside = (xs > 1) & (xs < size.width - 2) & (ys > 1) & (ys < size.height - 2);
      ASSERT_GT(cv::mean(inside)[0], 200);
      EXPECT_LE(cv::norm(undistort(file, ramps), expected, cv::NORM_INF, inside), 1) << file;
    }
  }

  /// Of the distances of a chessboard's corners from the lines of its rows and columns.
  static double straightness(const cv::Mat& picture) {
    std::vector<cv::Point2f> corners;
    if (!cv::findChessboardCorners(picture, {9, 6}, corners)) return INFINITY;
    cv::cornerSubPix(picture, corners, {7, 7}, {-1, -1}, {cv::TermCriteria::COUNT, 40, 0});
    const cv::Mat grid = cv::Mat(corners).reshape(2, 6);
    double squares = 0;
    for (int i = 0; i < 15; ++i) {
      const std::vector<cv::Point2f> points = i < 6 ? grid.row(i).clone() : grid.col(i - 6).clone();
      cv::Vec4f line;
      cv::fitLine(points, line, cv::DIST_L2, 0, 0.01, 0.01);
      for (const cv::Point2f& point : points)
        squares += std::pow((point - cv::Point2f(line[2], line[3])).cross({line[0], line[1]}), 2);
    }
    return std::sqrt(squares / (2 * 54));
  }
};

TEST_F(Lenses, EachModelInEachOfOpenCvsFormatsGivesOpenCvsMap) {
  cv::Mat xs;
  cv::Mat ys;
  const std::vector all{-0.3, 0.1,   0.002, -0.001, -0.01, 0.05,
                        0.02, 0.003, 0.001, -0.002, 0.002, 0.001};
  for (const auto& [count, name] :
       {std::pair{4, "a.yml"}, {5, "b.xml"}, {8, "c.json"}, {12, "d.yaml"}}) {
    const std::vector distortion(all.begin(), all.begin() + count);
    save(name, distortion);
    cv::initUndistortRectifyMap(kCamera, distortion, {}, kCamera, kSize, CV_32F, xs, ys);
    expect_map(path(name), xs, ys);
  }
  const std::vector fisheye{-0.04, 0.01, -0.005, 0.001};
  save("fisheye.yml", fisheye, true);
  cv::fisheye::initUndistortRectifyMap(kCamera, fisheye, cv::Matx33d::eye(), kCamera, kSize, CV_32F,
                                       xs, ys);
  expect_map(path("fisheye.yml"), xs, ys);
}

TEST_F(Lenses, RosRectificationAndProjectionAreApplied) {
  SKIP_WITHOUT_MEDIA();
  const cv::Matx33d camera(438.783367, 0, 305.593336, 0, 437.302876, 243.738352, 0, 0, 1);
  const cv::Matx33d rotation(0.999978, 0.002789, -0.006046, -0.002816, 0.999986, -0.004401,
                             0.006034, 0.004417, 0.999972);
  const cv::Matx33d projection(393.6538, 0, 322.797939, 0, 393.6538, 241.090902, 0, 0, 1);
  cv::Mat xs;
  cv::Mat ys;
  cv::initUndistortRectifyMap(camera, std::vector{-0.361976, 0.110510, 0.001014, 0.000505, 0.0},
                              rotation, projection, kSize, CV_32F, xs, ys);
  expect_map(media("calib/ros_usb_cam_camera_info.yaml"), xs, ys);
}

TEST_F(Lenses, ACalibrationIsScaledToThePictureAndReported) {
  const std::vector distortion{-0.3, 0.1, 0.0, 0.0, 0.0};
  save("lens.yml", distortion);
  const cv::Matx33d doubled(880, 0, 650.5, 0, 872, 472.5, 0, 0, 1);
  cv::Mat xs;
  cv::Mat ys;
  cv::initUndistortRectifyMap(doubled, distortion, {}, doubled, kSize * 2, CV_32F, xs, ys);
  expect_map(path("lens.yml"), xs, ys, kSize * 2);

  const std::string command =
      "edgepipe run undistort --device cpu --set undistort.calibration=lens.yml --set "
      "undistort.view=calibrated "
      "-i test:// --set input.frames=1 -o null:// ";
  succeed(command + "--set input.height=960 --report report.json");
  EXPECT_EQ(read_json("report.json")["geometry"]["undistort"], nlohmann::json({{"model", "pinhole"},
                                                                               {"width", 1280},
                                                                               {"height", 960},
                                                                               {"fx", 880},
                                                                               {"fy", 872},
                                                                               {"cx", 650.5},
                                                                               {"cy", 472.5}}));
  expect_refusal(command, 2,
                 "the calibration is for 640x480, and this 1280x720 picture has another shape");
}

TEST_F(Lenses, CropLeavesNothingBlankAndAllCutsNothingOff) {
  save("barrel.yml", {-0.3, 0.1, 0.002, -0.001, 0});
  save("pincushion.yml", {0.2, 0, 0, 0, 0});
  save("fisheye.yml", {-0.04, 0.01, 0, 0}, true);
  cv::Mat framed(kSize, CV_8U, 255);
  framed({8, 8, kSize.width - 16, kSize.height - 16}) = 100;
  for (const char* name : {"barrel.yml", "pincushion.yml", "fisheye.yml"}) {
    const cv::Mat cropped = undistort(path(name), framed, "crop");
    EXPECT_EQ(cv::countNonZero(cropped < 100), 0) << name;
    EXPECT_GT(cv::countNonZero(cropped == 255), 0) << name;
    const cv::Rect shown = cv::boundingRect(undistort(path(name), framed, "all") > 200);
    EXPECT_EQ(shown & cv::Rect(1, 1, kSize.width - 2, kSize.height - 2), shown) << name;
    EXPECT_LE(std::min({shown.x, shown.y, kSize.width - shown.br().x, kSize.height - shown.br().y}),
              6)
        << name;
  }
}

// Each pixel's level tells the angle of its ray.
TEST_F(Lenses, AFisheyeOf200DegreesGivesRightAnglesAndNothingFromBehind) {
  constexpr double kFocal = 120;
  cv::Mat1b picture(kSize);
  picture.forEach([](uchar& sample, const int* at) {
    const double degrees = std::hypot(at[1] - 320, at[0] - 240) / kFocal * 180 / CV_PI;
    sample = degrees > 100 ? 0 : cv::saturate_cast<uchar>(40 + 2 * degrees);
  });
  // Turned by 60 degrees, its view reaches past the side of the lens.
  const cv::Matx33d turn(0.5, 0, -std::sqrt(0.75), 0, 1, 0, std::sqrt(0.75), 0, 0.5);
  write("wide.yaml",
        fmt::format("{{image_width: 640, image_height: 480, distortion_model: equidistant, "
                    "camera_matrix: [120, 0, 320, 0, 120, 240, 0, 0, 1], distortion_coefficients: "
                    "[0, 0, 0, 0], "
                    "rectification_matrix: [0.5, 0, -{0}, 0, 1, 0, {0}, 0, 0.5]}}",
                    std::sqrt(0.75)));
  const cv::Mat1b result = undistort(path("wide.yaml"), picture);
  int behind = 0;
  for (int y = 0; y < kSize.height; y += 7) {
    for (int x = 0; x < kSize.width; x += 7) {
      const cv::Vec3d ray = cv::normalize(turn.t() * cv::Vec3d(x - 320, y - 240, kFocal));
      const double degrees = std::acos(ray[2]) * 180 / CV_PI;
      if (degrees < 85) {
        ASSERT_NEAR(result(y, x), 40 + 2 * degrees, 2) << x << ", " << y;
      } else if (degrees > 90) {
        ASSERT_EQ(result(y, x), 0) << x << ", " << y;
        ++behind;
      }
    }
  }
  EXPECT_GT(behind, 500);
}

TEST_F(Lenses, RealChessboardsComeOutStraight) {
  SKIP_WITHOUT_MEDIA();
  for (const char* number : {"01", "03", "05", "12"}) {
    const std::string photo = media(fmt::format("calib/left{}.jpg", number));
    succeed(
        fmt::format("edgepipe run undistort --device cpu -i '{}' -o out.png --overwrite --set "
                    "'undistort.calibration={}'",
                    photo, media("calib/left_intrinsics.yml")));
    const double before = straightness(decode(photo, "-pix_fmt gray", kSize)[0]);
    const double after = straightness(decode("out.png", "-pix_fmt gray", kSize)[0]);
    fmt::print("left{}: {:.3f} px, from {:.3f}\n", number, after, before);
    EXPECT_GT(before, 0.4);
    EXPECT_LT(after, 0.3);
  }
}

}  // namespace
}  // namespace edgepipe::test
