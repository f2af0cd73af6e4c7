#pragma once

#include "sources/cameras/camera_setup.hpp"
#include "sources/source_bin.hpp"

namespace edgepipe {

/// Captures a mono or Bayer camera itself, since GStreamer's source lacks most of those formats.
std::unique_ptr<SourceBin> add_sensor_bin(const BinContext& context, const CaptureMode& mode,
                                          const VideoFormat& raw);

}  // namespace edgepipe
