#pragma once

#include <optional>
#include <string>

#include "base/frame.hpp"

namespace edgepipe {

/// PNG without a quality. The frame must be in host memory, and for JPEG gray or full-range I420.
std::string encode_picture(const Frame& frame, std::optional<int> jpeg_quality);

}  // namespace edgepipe
