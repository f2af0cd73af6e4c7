#pragma once

#include <filesystem>

#include <opencv2/core.hpp>

namespace edgepipe {

/// A picture's file as upright RGBA. Throws an `Error` with the cause.
cv::Mat4b read_rgba(const std::filesystem::path& path);

}  // namespace edgepipe
