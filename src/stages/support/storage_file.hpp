#pragma once

#include <filesystem>

#include "base/document.hpp"

namespace edgepipe {

/// Reads YAML or JSON, with the quirks of OpenCV's FileStorage, its XML, or ROS's INI. Throws
/// `UsageError`.
Node read_storage_file(const std::filesystem::path& file, const std::string& kind);

}  // namespace edgepipe
