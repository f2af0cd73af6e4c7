#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace edgepipe {

/// What the board's sensors say. Those that it lacks, or that are powered down, are left out.
struct Telemetry {
  std::map<std::string, double> celsius;  ///< By thermal zone.
  std::map<std::string, double> watts;    ///< By rail.
  std::optional<double> gpu_load;         ///< From 0 to 1.
  std::optional<double> gpu_hertz;
};

Telemetry read_telemetry(const std::filesystem::path& sysfs);

}  // namespace edgepipe
