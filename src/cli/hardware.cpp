#include "cli/hardware.hpp"

#include <fmt/core.h>

#include "base/log.hpp"

namespace edgepipe::cli {

std::unique_ptr<Device> open_device(const std::string& choice) {
  if (choice == "cpu") return open_cpu_device();
  try {
    return open_cuda_device();
  } catch (const Error& error) {
    if (choice == "cuda") {
      throw Error(fmt::format("no GPU for --device cuda: {}; --device cpu gives the same pixels",
                              error.what()));
    }
    log::note(fmt::format("falling back to the CPU: {}", error.what()));
    return open_cpu_device();
  }
}

std::string describe_device(const std::string& name, MemoryMode mode) {
  return fmt::format("{} ({}), memory mode {}", device_kind(mode), name, name_of(mode));
}

RunOptions run_options(const ProcessingArguments& arguments,
                       const std::filesystem::path& pipeline_file) {
  RunOptions options;
  options.memory = chosen_memory_mode(arguments.memory);
  if (arguments.frames_in_flight != 0) options.frames_in_flight = arguments.frames_in_flight;
  options.nvmm = named<NvmmUse>(arguments.nvmm);
  options.overwrite = arguments.overwrite;
  options.pipeline_file = pipeline_file;
  return options;
}

}  // namespace edgepipe::cli
