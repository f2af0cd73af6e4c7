#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace edgepipe {

struct CameraMode {
  std::string format;  ///< V4L2's four letters: "YUYV".
  int width;
  int height;
  double fps;                      ///< The highest; 0 if the driver does not say.
  std::vector<double> rates = {};  ///< Empty if it takes any up to the highest.

  /// If these are set, it takes any size from them up to `width` and `height`.
  int least_width = 0;
  int least_height = 0;
};

/// "1280x720@29.97"
std::string describe(const CameraMode& mode);

struct Camera {
  std::filesystem::path device;
  std::filesystem::path stable_path = {};  ///< Outlasts replugging. udev makes it.
  std::string name = {};
  bool is_csi = false;
  std::vector<CameraMode> modes = {};
  int error_number = 0;  ///< Why it cannot be opened, if so.
};

/// `ioctl`, or a stand-in for it.
using DeviceControl = std::function<int(int descriptor, unsigned long request, void* argument)>;

int control_device(int descriptor, unsigned long request, void* argument);

/// The link to the device by its serial number, or else by its port; empty if there is neither.
std::filesystem::path stable_path_of(const std::filesystem::path& device);

/// Nothing if the device is no camera: each USB camera has a node for metadata too.
std::optional<Camera> read_camera(const std::filesystem::path& device,
                                  const DeviceControl& control);

/// The V4L2 capture devices in a folder such as /dev. It starts none of them.
std::vector<Camera> find_cameras(const std::filesystem::path& folder, const DeviceControl& control);

}  // namespace edgepipe
