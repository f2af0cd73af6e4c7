#pragma once

#include <string>

#include "stages/support/calibration.hpp"

namespace edgepipe::calibrate {

/// The YAML that ROS's camera_calibration_parsers read, and `Calibration::read` too.
std::string to_camera_info(const Calibration& calibration, const std::string& camera_name);

}  // namespace edgepipe::calibrate
