#pragma once

#include <optional>
#include <string>

#include "base/format.hpp"
#include "media/cameras/cameras.hpp"
#include "sources/source_spec.hpp"

/// Gets a V4L2 camera ready for what a source asks of it.
namespace edgepipe {

struct CaptureMode {
  std::string format;  ///< V4L2's four letters.
  int width;
  int height;
  double fps;  ///< 0 leaves it to the driver.
};

/// Throws, listing the camera's modes, if none suits the options.
CaptureMode choose_mode(const Camera& camera, const Arguments& options);

/// Chooses the mode, and sets exposure, gain and flip. Throws an `Error` that says why it cannot.
CaptureMode prepare_camera(const SourceSpec& spec, const DeviceControl& control);

/// GStreamer calls every refusal to start "failed to allocate memory", so this starts the camera
/// itself. Returns nothing if that shows no cause.
std::optional<std::string> why_camera_does_not_start(const SourceSpec& spec,
                                                     const DeviceControl& control);

}  // namespace edgepipe
