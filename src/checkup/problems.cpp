#include <algorithm>
#include <cerrno>

#include <fmt/core.h>

#include "base/text.hpp"
#include "checkup/checkup.hpp"

namespace edgepipe {
namespace {

using Problems = std::vector<Problem>;

constexpr int kJetPack6 = 36;
constexpr const char* kRescan = "then run 'rm -r ~/.cache/gstreamer-1.0'";

void check_groups(const Checkup& checkup, Problems& problems) {
  const bool locked_out_of_camera = std::ranges::any_of(
      checkup.cameras, [](const Camera& camera) { return camera.error_number == EACCES; });
  for (const auto& [name, membership] : checkup.groups) {
    const bool needed = checkup.board || (name == "video" && locked_out_of_camera);
    if (!needed || membership == Membership::member) continue;
    if (membership == Membership::after_login) {
      problems.push_back(
          {fmt::format("this login is not yet in the group {}", name), "log out and in again"});
    } else {
      problems.push_back(
          {fmt::format("you are not in the group {}, which owns GPU, codec and camera devices",
                       name),
           fmt::format("run 'sudo usermod -aG {} $USER', and log in again", name)});
    }
  }
}

void check_gpu(const Checkup& checkup, Problems& problems) {
  if (checkup.why_no_gpu.empty()) return;
  std::string remedy =
      "with an NVIDIA GPU, install or update its driver; without one, the CPU gives the same "
      "pixels";
  if (checkup.board) {
    remedy = "install nvidia-l4t-cuda, and a package of edgepipe that was built for this JetPack";
  }
  if (!kernels::kCudaBuilt) remedy = "install a package that was built with CUDA, or rebuild";
  problems.push_back({"the stages run on the CPU: " + checkup.why_no_gpu, remedy});
}

void check_board(const Checkup& checkup, const Board& board, Problems& problems) {
  if (board.l4t_major > 0 && board.l4t_major < kJetPack6) {
    problems.push_back(
        {fmt::format("L4T {} is older than JetPack 6", board.l4t), "flash JetPack 6 or 7.2"});
  }
  if (!checkup.display.empty() && !checkup.display.starts_with(':')) {
    problems.push_back({"DISPLAY names a forwarded display, on which EGL and so NVMM fail",
                        "run 'unset DISPLAY', or use ssh without -X"});
  }
  const std::optional gpu = checkup.device->gpu_facts();
  if (gpu && gpu->multiprocessors < board.multiprocessors) {
    const auto fastest = std::ranges::find_if(
        board.power_modes, [](const PowerMode& mode) { return mode.name.starts_with("MAXN"); });
    problems.push_back(
        {fmt::format("this power mode leaves {} of the GPU's {} SMs on", gpu->multiprocessors,
                     board.multiprocessors),
         fmt::format("if the supply and the cooling allow, run 'sudo nvpmodel -m {}'",
                     fastest != board.power_modes.end() ? std::to_string(fastest->id) : "ID")});
  }
}

std::string remedy_for(const CodecTrial& trial, bool on_jetson) {
  if (!trial.in_hardware) {
    const char* own = trial.codec == VideoCodec::h264 ? "plugins-ugly" : "plugins-bad";
    return fmt::format("install gstreamer1.0-plugins-good and gstreamer1.0-{}",
                       trial.encodes ? own : "libav");
  }
  if (!on_jetson)
    return fmt::format("install or update the NVIDIA driver's video libraries, {}", kRescan);
  return fmt::format("install nvidia-l4t-gstreamer and gstreamer1.0-plugins-bad, {}", kRescan);
}

void check_codec(const Checkup& checkup, const CodecTrial& trial, Problems& problems) {
  if (!trial.element.empty()) {
    if (trial.trouble.empty() || !checkup.device->is_gpu()) return;
    problems.push_back(
        {fmt::format("with the {}, {}", trial.name(), trial.trouble),
         "unset DISPLAY, join the groups video and render, and install nvidia-l4t-3d-core"});
    return;
  }
  if (trial.in_hardware) {
    // Many desktop GPUs have no such codec, and then no element for it.
    const auto& board = checkup.board;
    if (board ? trial.encodes && !board->has_encoder : trial.trouble.empty()) return;
  }
  problems.push_back({fmt::format("no {} works: {}", trial.name(),
                                  trial.trouble.empty() ? "none is installed" : trial.trouble),
                      remedy_for(trial, checkup.board.has_value())});
}

void check_cameras(const Checkup& checkup, Problems& problems) {
  for (const Camera& camera : checkup.cameras) {
    if (camera.error_number == 0) continue;
    problems.push_back({fmt::format("{} cannot be opened: {}", camera.device.string(),
                                    system_message(camera.error_number)),
                        camera.error_number == EACCES ? "join the group that owns it"
                                                      : "stop what uses it, or plug it in again"});
  }
  if (!checkup.argus_is_up && std::ranges::any_of(checkup.cameras, &Camera::is_csi)) {
    problems.push_back({"the Argus daemon, which CSI cameras need, is not running",
                        "run 'sudo systemctl restart nvargus-daemon'"});
  }
}

void check_onnx_runtime(const Checkup& checkup, Problems& problems) {
  const auto is_on_gpu = [](const RuntimeFacts::ProviderTrial& trial) {
    return trial.provider != Provider::cpu && trial.trouble.empty();
  };
  const RuntimeFacts& runtime = checkup.onnx_runtime;
  if (runtime.version.empty() || !checkup.device->is_gpu() ||
      std::ranges::any_of(runtime.providers, is_on_gpu))
    return;
  problems.push_back({"detect would run its models on the CPU",
                      checkup.board ? "install nvidia-jetpack, and an ONNX Runtime that was built "
                                      "for this JetPack; see docs/detection.md"
                                    : "install onnxruntime-gpu, with the CUDA and cuDNN that it "
                                      "was built for; see docs/detection.md"});
}

}  // namespace

/// Causes come before what they may cause.
std::vector<Problem> problems_of(const Checkup& checkup) {
  Problems problems;
  check_groups(checkup, problems);
  if (const auto& board = checkup.board) check_board(checkup, *board, problems);
  check_gpu(checkup, problems);
  for (const CodecTrial& trial : checkup.codecs) check_codec(checkup, trial, problems);
  check_onnx_runtime(checkup, problems);
  check_cameras(checkup, problems);
  return problems;
}

}  // namespace edgepipe
