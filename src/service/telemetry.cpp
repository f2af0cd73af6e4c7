#include "service/telemetry.hpp"

#include <algorithm>
#include <fstream>
#include <vector>

#include <fmt/core.h>

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

/// An INA3221 has three. The labels after them are of shunt voltages.
constexpr int kRails = 3;

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> entries{fs::directory_iterator(folder, ignored), {}};
  std::ranges::sort(entries);
  return entries;
}

/// The device tree ends its strings with a zero.
std::string read_name(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line.substr(0, line.find('\0'));
}

std::optional<double> read_number(const fs::path& file, double divisor) {
  double number = 0;
  if (std::ifstream(file) >> number) return number / divisor;
  return std::nullopt;
}

void read_temperatures(const fs::path& sysfs, Telemetry& telemetry) {
  constexpr double kPoweredDown = -100;  // Some zones then read -256.
  for (const fs::path& zone : entries_of(sysfs / "class/thermal")) {
    const std::optional celsius = read_number(zone / "temp", 1e3);
    if (celsius && *celsius > kPoweredDown)
      telemetry.celsius.emplace(read_name(zone / "type"), *celsius);
  }
}

void read_gpu(const fs::path& sysfs, Telemetry& telemetry) {
  for (const fs::path& engine : entries_of(sysfs / "class/devfreq")) {
    const std::string name = read_name(engine / "device/of_node/name");
    if (name != "gpu" && name != "ga10b") continue;
    telemetry.gpu_load = read_number(engine / "device/load", 1e3);
    telemetry.gpu_hertz = read_number(engine / "cur_freq", 1);
  }
}

void read_rails(const fs::path& monitor, Telemetry& telemetry) {
  for (int rail = 1; rail <= kRails; ++rail) {
    const std::string name = read_name(monitor / fmt::format("in{}_label", rail));
    const std::optional millivolts = read_number(monitor / fmt::format("in{}_input", rail), 1);
    const std::optional milliamps = read_number(monitor / fmt::format("curr{}_input", rail), 1);
    if (name.empty() || name == "NC" || !millivolts || !milliamps) continue;
    telemetry.watts.emplace(name, *millivolts * *milliamps / 1e6);
  }
}

}  // namespace

Telemetry read_telemetry(const fs::path& sysfs) {
  Telemetry telemetry;
  read_temperatures(sysfs, telemetry);
  read_gpu(sysfs, telemetry);
  for (const fs::path& chip : entries_of(sysfs / "bus/i2c/drivers/ina3221")) {
    for (const fs::path& monitor : entries_of(chip / "hwmon")) read_rails(monitor, telemetry);
  }
  return telemetry;
}

}  // namespace edgepipe
