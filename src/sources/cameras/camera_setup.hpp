#pragma once

#include <linux/videodev2.h>

#include "media/cameras/camera_node.hpp"
#include "sources/source_type.hpp"

/// What a source asks of a local camera, and how a V4L2 camera is made ready for that.
namespace edgepipe {

enum class Flip { none, horizontal, vertical, both };

template <>
inline constexpr std::array<std::string_view, 4> kNames<Flip>{"none", "horizontal", "vertical",
                                                              "both"};

inline const Parameter kFlipKey{"flip", Choice::of<Flip>(), {}, "Mirrors the picture."};
inline const Parameter kExposureKey{
    "exposure", Quantity::seconds(1e-6, 10), {}, "Automatic if left out."};

struct V4l2Settings final : SourceSettings {
  std::optional<int> width;
  std::optional<int> height;
  std::optional<double> fps;
  std::optional<std::string> format;
  std::optional<int> bits;
  std::optional<double> exposure;  ///< In seconds.
  std::optional<int> gain;
  std::optional<Flip> flip;

  std::unique_ptr<SourceBin> add_bin(const BinContext& context) const override;
  std::unique_ptr<SourceRecovery> make_recovery(const SourceSpec& spec) const override;

  /// GStreamer calls every refusal to start "failed to allocate memory", so this starts the camera
  /// itself.
  std::optional<std::string> diagnose(const SourceSpec& spec,
                                      const MediaContext& media) const override;
};

struct CaptureMode {
  std::string format;  ///< V4L2's four letters.
  int width;
  int height;
  double fps;  ///< 0 leaves it to the driver.
};

/// Returns what the driver has made of it; or nothing, and then `errno` says why.
std::optional<v4l2_pix_format> set_mode(const CameraNode& node, const CaptureMode& mode);

/// Throws, listing the camera's modes, if none suits the settings.
CaptureMode choose_mode(const Camera& camera, const V4l2Settings& settings);

/// Chooses the mode, and sets exposure, gain and flip. Throws an `Error` that says why it cannot.
CaptureMode prepare_camera(const std::filesystem::path& device, const V4l2Settings& settings,
                           const DeviceControl& control);

}  // namespace edgepipe
