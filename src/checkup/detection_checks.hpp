#pragma once

#include "checkup/check.hpp"
#include "checkup/workbench.hpp"
#include "stages/detection/runtime.hpp"

namespace edgepipe {

/// What `detect` would find of ONNX Runtime.
struct RuntimeFacts {
  struct ProviderTrial {
    Provider provider;
    std::string trouble;  ///< Empty if its libraries load.
  };

  std::string version;  ///< Empty if it cannot be loaded,
  std::string trouble;  ///< and then why, with the remedy.
  std::vector<ProviderTrial> providers;
};

RuntimeFacts examine_runtime(const Device& device);

/// Runs a tiny model on each provider that loads, and compares what the device draws and hides by
/// objects with what the CPU does.
std::vector<Check> check_detection(const Workbench& bench, const RuntimeFacts& runtime,
                                   const std::shared_ptr<Device>& device);

}  // namespace edgepipe
