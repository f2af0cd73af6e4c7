#include "stages/support/calibration.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/core.h>

#include "base/text.hpp"
#include "keys/parameter.hpp"
#include "stages/support/storage_file.hpp"

namespace edgepipe {
namespace {

using Numbers = std::vector<double>;

/// By any of its names, in any case, with or without underscores and spaces.
const Node* find_key(const Node& mapping, const std::vector<std::string>& names) {
  for (const Node& entry : mapping.items) {
    std::string name = lower_case(entry.name);
    std::erase(name, '_');
    std::erase(name, ' ');
    if (contains(names, name)) return &entry;
  }
  return nullptr;
}

[[noreturn]] void refuse(const Node& entry, const std::string& fault) {
  throw UsageError(entry.origin, fmt::format("'{}' {}", entry.name, fault));
}

void append_numbers(const Node& node, const Node& entry, Numbers& numbers) {
  if (node.kind == Node::Kind::list) {
    for (const Node& item : node.items) append_numbers(item, entry, numbers);
    return;
  }
  numbers.push_back(to_number(node.written));
  if (std::abs(numbers.back()) <= 1e9) return;
  Node named = node;
  named.name = entry.name;
  named.refuse("made of numbers");
}

/// A list, a list of lists, or {rows, cols, data}.
Numbers read_numbers(const Node& entry) {
  const Node* data = find_key(entry, {"data"});
  if (entry.kind == Node::Kind::mapping && data == nullptr) refuse(entry, "has no 'data'");
  Numbers numbers;
  append_numbers(data != nullptr ? *data : entry, entry, numbers);
  const Node* rows = find_key(entry, {"rows"});
  const Node* columns = find_key(entry, {"cols"});
  if (data != nullptr && rows != nullptr && columns != nullptr &&
      to_number(rows->written) * to_number(columns->written) !=
          static_cast<double>(numbers.size())) {
    throw UsageError(data->origin,
                     fmt::format("'{}' has {} numbers, which is not its rows times its cols",
                                 entry.name, numbers.size()));
  }
  return numbers;
}

/// The left 3x3 of a matrix with three rows.
Matrix3 read_matrix(const Node& entry, std::size_t most_columns = 3) {
  const Numbers numbers = read_numbers(entry);
  if (numbers.size() != 9 && numbers.size() != 3 * most_columns) {
    refuse(entry, fmt::format("has {} numbers, and needs {}", numbers.size(), 3 * most_columns));
  }
  Matrix3 matrix{};
  for (std::size_t i = 0; i < 9; ++i)
    matrix[i / 3][i % 3] = numbers[i / 3 * numbers.size() / 3 + i % 3];
  return matrix;
}

Intrinsics as_intrinsics(const Matrix3& matrix, const Node& entry) {
  if (matrix[0][0] < 1e-3 || matrix[1][1] < 1e-3)
    refuse(entry, "needs focal lengths above 0; has this camera been calibrated?");
  if (matrix[1][0] != 0 || matrix[2] != std::array{0.0, 0.0, 1.0}) {
    refuse(entry, "must have the form [fx, 0, cx, 0, fy, cy, 0, 0, 1], row by row");
  }
  return {matrix[0][0], matrix[1][1], matrix[0][2], matrix[1][2], matrix[0][1]};
}

const Node* find_intrinsics(const Node& mapping) {
  const Node* matrix = find_key(mapping, {"cameramatrix", "k", "mtx"});
  if (matrix != nullptr) return matrix;
  const Node* list = find_key(mapping, {"intrinsics"});
  return list != nullptr && list->kind == Node::Kind::list ? list : nullptr;
}

Intrinsics read_intrinsics(const Node& entry) {
  if (lower_case(entry.name) != "intrinsics") return as_intrinsics(read_matrix(entry), entry);
  const Numbers list = read_numbers(entry);
  if (list.size() != 4) {
    refuse(entry, fmt::format("has {} numbers, and needs a pinhole camera's fx, fy, cx and cy",
                              list.size()));
  }
  return as_intrinsics({{{list[0], 0, list[2]}, {0, list[1], list[3]}, {0, 0, 1}}}, entry);
}

/// The whole file, or the section of it that describes the camera.
Node find_camera(const Node& file, const std::optional<std::string>& wanted) {
  std::vector<std::string> names;
  const Node* found = nullptr;
  for (const Node& section : file.items) {
    if (section.name.empty() || find_intrinsics(section) == nullptr) continue;
    names.push_back(printable(section.name));
    if (wanted.value_or(section.name) == section.name) found = &section;
  }
  if (!wanted && (names.empty() || find_intrinsics(file) != nullptr)) return file;
  if (found != nullptr && (wanted || names.size() == 1)) return *found;
  throw UsageError(
      file.origin,
      names.empty()
          ? "this file has no named cameras, so leave 'camera' out"
          : fmt::format("give the stage one of this file's cameras as 'camera': {}", join(names)));
}

void read_size(const Node& file, Calibration& calibration) {
  const Node* width = find_key(file, {"imagewidth", "width"});
  const Node* height = find_key(file, {"imageheight", "height"});
  const Node* both = find_key(file, {"imagesize", "cameraresolution", "resolution", "dim"});
  Numbers size;
  const Node* last = nullptr;
  for (const Node* entry :
       {width, height, width == nullptr && height == nullptr ? both : nullptr}) {
    if (entry == nullptr) continue;
    last = entry;
    size = joined(size, read_numbers(*entry));
    if (std::ranges::any_of(
            size, [](double side) { return side < 1 || side > 1e5 || side != std::floor(side); })) {
      refuse(*entry, "must be in whole pixels, from 1 to 100000");
    }
  }
  if (last == nullptr) return;
  if (size.size() != 2) refuse(*last, "does not give both a width and a height");
  calibration.width = static_cast<int>(size[0]);
  calibration.height = static_cast<int>(size[1]);
}

std::optional<LensModel> read_model(const Node& file) {
  if (const Node* flag = find_key(file, {"fisheyemodel", "fisheye"})) {
    if (contains({"1", "true"}, lower_case(flag->written))) return LensModel::fisheye;
    if (!contains({"0", "false"}, lower_case(flag->written))) flag->refuse("0 or 1");
    return LensModel::pinhole;
  }
  const Node* entry = find_key(file, {"distortionmodel"});
  if (entry == nullptr) entry = find_key(file, {"cameramodel", "model"});
  if (entry == nullptr) return std::nullopt;
  const std::vector<std::string> pinholes{"plumb_bob", "rational_polynomial", "radtan",
                                          "radial-tangential", "pinhole"};
  const std::vector<std::string> fisheyes{"equidistant", "fisheye", "kannala_brandt"};
  if (contains(pinholes, lower_case(entry->written))) return LensModel::pinhole;
  if (contains(fisheyes, lower_case(entry->written))) return LensModel::fisheye;
  entry->refuse("one of " + join(joined(pinholes, fisheyes)));
}

void read_distortion(const Node& file, const Node& entry, std::optional<LensModel> given,
                     Calibration& calibration) {
  Numbers numbers = read_numbers(entry);
  const std::optional<LensModel> stated = read_model(file);
  if (stated && given && stated != given) {
    refuse(entry, fmt::format("is of a {} lens, as the file says, but the stage says {}",
                              name_of(*stated), name_of(*given)));
  }
  // Under OpenCV's usual names, four are k1, k2, p1 and p2. But its fisheye module calls its own D,
  // and ROS's INI has one name for both.
  if (!stated && !given && numbers.size() == 4 &&
      contains({"d", "distortion"}, lower_case(entry.name))) {
    refuse(entry,
           "has 4 numbers, and the file names no model; give the stage 'model: fisheye' or 'model: "
           "pinhole'");
  }
  calibration.model = stated.value_or(given.value_or(LensModel::pinhole));
  if (numbers.size() == 14 && numbers[12] == 0 && numbers[13] == 0) numbers.resize(12);
  const bool is_fisheye = calibration.model == LensModel::fisheye;
  const std::size_t count = numbers.size();
  if (count != 4 && (is_fisheye || (count != 5 && count != 8 && count != 12))) {
    refuse(entry, fmt::format(
                      "has {} numbers; {}", count,
                      is_fisheye ? "a fisheye lens has 4"
                                 : "it needs 4, 5, 8 or 12, and a tilted sensor is not supported"));
  }
  std::ranges::copy(numbers, calibration.distortion.begin());
}

/// ROS leaves both as zeros where they are unknown. In OpenCV's stereo files, R means something
/// else.
void read_rectified_view(const Node& file, Calibration& calibration) {
  const bool is_ros = find_key(file, {"distortionmodel"}) != nullptr;
  const auto find = [&](const std::string& name, const std::string& letter) {
    return find_key(file, {name + "matrix", name, is_ros ? letter : name});
  };
  if (const Node* entry = find("rectification", "r");
      entry != nullptr && read_matrix(*entry) != Matrix3{}) {
    const Matrix3& rows = calibration.rectification = read_matrix(*entry);
    for (std::size_t i = 0; i < 9; ++i) {
      const double product =
          std::inner_product(rows[i / 3].begin(), rows[i / 3].end(), rows[i % 3].begin(), 0.0);
      if (std::abs(product - (i % 4 == 0 ? 1 : 0)) > 0.01) refuse(*entry, "is not a rotation");
    }
  }
  if (const Node* entry = find("projection", "p");
      entry != nullptr && read_matrix(*entry, 4) != Matrix3{}) {
    calibration.projection = as_intrinsics(read_matrix(*entry, 4), *entry);
  }
  calibration.projection.skew = 0;
}

}  // namespace

Calibration Calibration::read(const std::filesystem::path& file, std::optional<LensModel> model,
                              const std::optional<std::string>& camera_name) {
  const Node document = find_camera(read_storage_file(file, "a calibration"), camera_name);
  const auto require = [&](const char* key, const Node* entry) -> const Node& {
    if (entry != nullptr) return *entry;
    throw UsageError(
        document.origin,
        fmt::format("there is no '{}'; give a calibration file of OpenCV's, ROS's or Kalibr's",
                    key));
  };
  Calibration calibration;
  calibration.projection = calibration.camera =
      read_intrinsics(require("camera_matrix", find_intrinsics(document)));
  const Node* distortion =
      find_key(document, {"distortioncoefficients", "distortioncoeffs", "distortion", "distcoeffs",
                          "distcoeff", "dist", "d"});
  read_distortion(document, require("distortion_coefficients", distortion), model, calibration);
  read_size(document, calibration);
  read_rectified_view(document, calibration);
  return calibration;
}

Calibration Calibration::of_field_of_view(double degrees, int width, int height) {
  const double focal_length = width / (degrees * std::numbers::pi / 180);
  const Intrinsics camera{focal_length, focal_length, (width - 1) / 2.0, (height - 1) / 2.0};
  return {.width = width,
          .height = height,
          .model = LensModel::fisheye,
          .camera = camera,
          .projection = camera};
}

Calibration Calibration::at_size(int new_width, int new_height) const {
  if (width == 0) {
    const auto side_around = [](double centre) {
      return 2 * static_cast<int>(std::clamp(centre, 1.0, 1e5));
    };
    const double across = camera.cx / new_width;
    const double down = camera.cy / new_height;
    if (std::abs(across - 0.5) < 0.1 && std::abs(down - 0.5) < 0.1 &&
        std::abs(across - down) < 0.08)
      return *this;
    throw ArgumentError(
        "calibration",
        fmt::format("the calibration has no size, and its centre ({:.0f}, {:.0f}) is far from that "
                    "of this {}x{} picture; add its image_width and image_height",
                    camera.cx, camera.cy, new_width, new_height),
        {side_around(camera.cx), side_around(camera.cy)});
  }
  const double x_scale = static_cast<double>(new_width) / width;
  const double y_scale = static_cast<double>(new_height) / height;
  if (std::abs(x_scale / y_scale - 1) > 0.01) {
    throw ArgumentError("calibration",
                        fmt::format("the calibration is for {}x{}, and this {}x{} picture has "
                                    "another shape; calibrate the camera in this mode",
                                    width, height, new_width, new_height),
                        {width, height});
  }
  Calibration scaled = *this;
  scaled.width = new_width;
  scaled.height = new_height;
  for (Intrinsics* each : {&scaled.camera, &scaled.projection}) {
    *each = {each->fx * x_scale, each->fy * y_scale, each->cx * x_scale + (x_scale - 1) / 2,
             each->cy * y_scale + (y_scale - 1) / 2, each->skew * x_scale};
  }
  return scaled;
}

}  // namespace edgepipe
