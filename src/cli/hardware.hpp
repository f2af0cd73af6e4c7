#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "cli/commands.hpp"
#include "device/device.hpp"
#include "runtime/run.hpp"

/// From --device, --memory and --nvmm to where and how a pipeline runs.
namespace edgepipe::cli {

/// For "auto", says why if it falls back to the CPU.
std::unique_ptr<Device> open_device(const std::string& choice);

/// "cuda (NVIDIA Orin), memory mode mapped"
std::string describe_device(const std::string& name, MemoryMode mode);

/// Without the report and the trace.
RunOptions run_options(const ProcessingArguments& arguments,
                       const std::filesystem::path& pipeline_file);

}  // namespace edgepipe::cli
