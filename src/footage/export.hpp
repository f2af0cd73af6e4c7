#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "base/time.hpp"
#include "device/device.hpp"

namespace edgepipe {

struct ExportRequest {
  std::filesystem::path recording;  ///< As its output names it.
  Date from;
  Date to;
  std::filesystem::path output;
  bool overwrite;
  std::function<std::shared_ptr<Device>()> open_device;  ///< Only if it has to encode anew.
};

/// Returns whether the result is whole, and logs what it lacks. Throws if there is none.
bool export_footage(const ExportRequest& request);

}  // namespace edgepipe
