#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "base/format.hpp"

namespace edgepipe {

enum class LensModel { pinhole, fisheye };

template <>
inline constexpr std::array<std::string_view, 2> kNames<LensModel>{"pinhole", "fisheye"};

using Matrix3 = std::array<std::array<double, 3>, 3>;

/// In pixels, with each pixel's centre at its index.
struct Intrinsics {
  double fx;
  double fy;
  double cx;
  double cy;
  double skew = 0;
};

/// A camera, in OpenCV's terms.
struct Calibration {
  /// From a file of OpenCV's, ROS's or Kalibr's. `model` stands for the name of the model where the
  /// file has none, and `camera_name` picks among several. Throws `UsageError`, with the line.
  static Calibration read(const std::filesystem::path& file, std::optional<LensModel> model,
                          const std::optional<std::string>& camera_name);

  /// An ideal fisheye lens that sees this many degrees across the picture's width.
  static Calibration of_field_of_view(double degrees, int width, int height);

  /// The same for a picture that has been scaled. Throws `ArgumentError` if it has another shape.
  Calibration at_size(int new_width, int new_height) const;

  int width = 0;  ///< 0 if the file does not say.
  int height = 0;
  LensModel model = LensModel::pinhole;
  Intrinsics camera{};
  std::array<double, 12>
      distortion{};  ///< k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4, or a fisheye's k1 to k4.
  Matrix3 rectification{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Intrinsics projection{};  ///< The camera's own, without skew, if the file has none.
};

}  // namespace edgepipe
