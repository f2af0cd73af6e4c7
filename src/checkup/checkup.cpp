#include "checkup/checkup.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include "base/version.hpp"
#include "sources/cameras/argus.hpp"

namespace edgepipe {

std::string program_version() {
  return fmt::format("edgepipe {} ({} CUDA), commit {}", version(),
                     kernels::kCudaBuilt ? "with" : "without", commit());
}

Checkup examine_machine(const Workbench& bench, bool use_gpu) {
  Checkup checkup;
  checkup.program = program_version();
  checkup.system = describe_system("/");
  checkup.gstreamer = gstreamer_version();
  checkup.ffmpeg = ffmpeg_version();
  checkup.board = read_board("/");
  try {
    checkup.device = use_gpu ? open_cuda_device() : open_cpu_device();
  } catch (const Error& error) {
    checkup.why_no_gpu = error.what();
    checkup.device = open_cpu_device();
  }
  checkup.codecs = try_codecs(bench, checkup.device);
  checkup.onnx_runtime = examine_runtime(*checkup.device);
  checkup.cameras = find_cameras("/dev", control_device);
  checkup.groups = device_groups();
  if (const char* display = std::getenv("DISPLAY")) checkup.display = display;
  checkup.argus_is_up = argus::daemon_is_listening();
  return checkup;
}

}  // namespace edgepipe
