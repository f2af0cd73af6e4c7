#include "calibrate/camera_info.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>

#include "base/text.hpp"

namespace edgepipe::calibrate {
namespace {

std::string quoted_for_yaml(const std::string& text) {
  YAML::Emitter emitter;
  emitter << YAML::EscapeNonAscii << YAML::DoubleQuoted << text;
  return emitter.c_str();
}

/// To PyYAML, 1 is an integer and 1e-05 a string, so each number has a point and no exponent.
std::string matrix_entry(const char* key, std::size_t rows, const std::vector<double>& numbers) {
  std::vector<std::string> written;
  written.reserve(numbers.size());
  for (const double number : numbers) written.push_back(fmt::format("{:.8f}", number));
  return fmt::format("{}:\n  rows: {}\n  cols: {}\n  data: [{}]\n", key, rows,
                     numbers.size() / rows, join(written));
}

}  // namespace

std::string to_camera_info(const Calibration& calibration, const std::string& camera_name) {
  const bool is_fisheye = calibration.model == LensModel::fisheye;
  const Intrinsics& k = calibration.camera;
  const Intrinsics& p = calibration.projection;
  const auto& d = calibration.distortion;
  std::vector<double> rotation;
  for (const auto& row : calibration.rectification)
    rotation.insert(rotation.end(), row.begin(), row.end());
  return fmt::format("image_width: {}\nimage_height: {}\ncamera_name: {}\n", calibration.width,
                     calibration.height, quoted_for_yaml(camera_name)) +
         matrix_entry("camera_matrix", 3, {k.fx, k.skew, k.cx, 0, k.fy, k.cy, 0, 0, 1}) +
         fmt::format("distortion_model: {}\n", is_fisheye ? "equidistant" : "plumb_bob") +
         matrix_entry("distortion_coefficients", 1, {d.begin(), d.begin() + (is_fisheye ? 4 : 5)}) +
         matrix_entry("rectification_matrix", 3, rotation) +
         matrix_entry("projection_matrix", 3, {p.fx, 0, p.cx, 0, 0, p.fy, p.cy, 0, 0, 0, 1, 0});
}

}  // namespace edgepipe::calibrate
