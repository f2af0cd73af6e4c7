#pragma once

#include <string>

#include "base/frame.hpp"

namespace edgepipe {

/// The frame must be gray, or full-range I420, and in host memory.
std::string encode_jpeg(const Frame& frame, int quality);

}  // namespace edgepipe
