#pragma once

#include <string>
#include <vector>

#include "checkup/check.hpp"
#include "checkup/workbench.hpp"
#include "device/device.hpp"

namespace edgepipe {

struct StageChecks {
  std::vector<Check> checks;  ///< One for each stage, and one for the outputs' conversions.

  /// A digest of all that the CPU made. One release gives the same on every machine.
  std::string fingerprint;
};

/// Compares the device, in both memory modes, with the CPU. If it is the CPU, all are skipped.
StageChecks check_stages(const Workbench& bench, Device& device);

}  // namespace edgepipe
