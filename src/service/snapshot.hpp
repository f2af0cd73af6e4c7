#pragma once

#include <string>

#include "base/frame.hpp"

namespace edgepipe {

/// The frame, which is in host memory, as a .jpg output would write it, and shrunk if it is wider
/// than `most_width`. The CPU does the work, so that a request allocates nothing on the GPU.
std::string to_jpeg(const Frame& frame, int most_width);

}  // namespace edgepipe
