#pragma once

#include <optional>
#include <string>

#include "base/format.hpp"

namespace edgepipe {

/// The `pixels` and `sensor` of a mono or Bayer format, by V4L2's four letters.
std::optional<VideoFormat> raw_format_of(const std::string& letters);

}  // namespace edgepipe
