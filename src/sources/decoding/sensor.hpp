#pragma once

#include "base/frame.hpp"
#include "sources/source_spec.hpp"

namespace edgepipe {

/// The picture's own, with what the source's keys say. Throws if those do not suit the picture.
Sensor sensor_of(const VideoFormat& format, const SourceSpec& spec);

/// Whether the frame's samples look as if they had another depth or alignment: a warning, or empty.
std::string depth_mismatch_in(const Frame& frame);

}  // namespace edgepipe
