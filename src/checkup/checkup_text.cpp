#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "checkup/checkup.hpp"

namespace edgepipe {
namespace {

std::string row(const std::string& label, const std::string& text) {
  return fmt::format("  {:<23} {}\n", printable(label), printable(text));
}

std::string or_unknown(const std::string& text) { return text.empty() ? "unknown" : text; }

std::string board_rows(const Board& board) {
  std::string power = board.power_mode ? board.power_mode->name : "unknown";
  if (!board.power_modes.empty()) power += ", of " + join(names_of(board.power_modes));
  return row("module", or_unknown(board.module)) + row("board", or_unknown(board.model)) +
         row("JetPack",
             fmt::format("{} (L4T {})", or_unknown(board.jetpack), or_unknown(board.l4t))) +
         row("power mode", power);
}

std::string device_rows(const Device& device) {
  const std::string mode = row("memory mode", name_of(device.preferred_memory_mode()));
  const std::optional gpu = device.gpu_facts();
  if (!gpu) return row("GPU", "none in use; the CPU has " + device.name()) + mode;
  return row("GPU",
             fmt::format("{}: {} SMs, compute capability {}, {}", device.name(),
                         gpu->multiprocessors, gpu->capability, byte_size(gpu->memory_bytes))) +
         row("CUDA", fmt::format("driver {}, built with {}", gpu->driver_cuda, gpu->built_cuda)) +
         mode;
}

std::string group_row(const std::vector<Group>& groups) {
  std::vector<std::string> states;
  states.reserve(groups.size());
  for (const auto& [name, membership] : groups) {
    states.push_back(name + (membership == Membership::member ? ": yes" : ": no"));
  }
  return groups.empty() ? "" : row("groups", join(states));
}

std::string outcome_of(const CodecTrial& trial, const std::optional<Board>& board) {
  if (trial.in_nvmm) return trial.element + ", in NVMM";
  if (!trial.element.empty()) return trial.element + (trial.trouble.empty() ? "" : ", with copies");
  if (trial.in_hardware && trial.encodes && board && !board->has_encoder)
    return "none in this module";
  return trial.trouble.empty() ? "none" : "does not work";
}

std::string runtime_rows(const RuntimeFacts& runtime) {
  if (runtime.version.empty()) return "  " + printable(runtime.trouble) + '\n';
  std::string rows = row("ONNX Runtime", runtime.version);
  for (const auto& [provider, trouble] : runtime.providers)
    rows += row("on " + describe(provider), trouble.empty() ? "loads" : "cannot start: " + trouble);
  return rows;
}

std::string camera_rows(const Camera& camera) {
  if (camera.error_number != 0) return row(camera.device, system_message(camera.error_number));
  std::string rows = row(camera.device, camera.name + (camera.is_csi ? " (CSI)" : ""));
  if (!camera.stable_path.empty()) rows += row("", camera.stable_path);
  std::map<std::string, std::vector<std::string>> by_format;
  for (const CameraMode& mode : camera.modes) by_format[mode.format].push_back(describe(mode));
  for (const auto& [format, sizes] : by_format) rows += row("", format + " " + join(sizes, " "));
  return rows;
}

}  // namespace

std::string to_text(const Checkup& checkup) {
  std::string text = checkup.program + "\n\nMachine\n" + row("system", checkup.system);
  if (const auto& board = checkup.board) text += board_rows(*board);
  text += device_rows(*checkup.device) + row("GStreamer", checkup.gstreamer) +
          row("FFmpeg", checkup.ffmpeg) + group_row(checkup.groups);

  text += "\nCodecs, each tried on a short clip\n";
  for (const CodecTrial& trial : checkup.codecs) {
    text += row(trial.name(), outcome_of(trial, checkup.board));
  }
  text += "\nFor the stage detect alone\n" + runtime_rows(checkup.onnx_runtime);
  text += checkup.cameras.empty() ? "\nNo cameras.\n" : "\nCameras\n";
  for (const Camera& camera : checkup.cameras) text += camera_rows(camera);

  const std::vector<Problem> problems = problems_of(checkup);
  text += problems.empty() ? "\nNo problems.\n" : "\nProblems\n";
  for (const auto& [what, remedy] : problems) {
    text += fmt::format("  - {}\n    remedy: {}\n", printable(what), remedy);
  }
  return text;
}

}  // namespace edgepipe
