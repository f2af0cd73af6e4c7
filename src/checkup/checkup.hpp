#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "checkup/board.hpp"
#include "checkup/codec_trials.hpp"
#include "checkup/detection_checks.hpp"
#include "checkup/groups.hpp"
#include "media/cameras/cameras.hpp"

namespace edgepipe {

/// What this machine can do.
struct Checkup {
  std::string program;  ///< "edgepipe 0.1.0 (with CUDA)"
  std::string system;
  std::string gstreamer;
  std::string ffmpeg;
  std::optional<Board> board;
  std::shared_ptr<Device> device;
  std::string why_no_gpu;  ///< Empty if there is one, or if none was asked for.
  std::vector<CodecTrial> codecs;
  RuntimeFacts onnx_runtime;
  std::vector<Camera> cameras;
  std::vector<Group> groups;
  std::string display;  ///< The DISPLAY variable.
  bool argus_is_up = false;
};

/// "edgepipe 0.1.0 (with CUDA)"
std::string program_version();

Checkup examine_machine(const Workbench& bench, bool use_gpu);

struct Problem {
  std::string what;
  std::string remedy;
};

std::vector<Problem> problems_of(const Checkup& checkup);

/// Both have the problems too. Neither names the user or the host, so that they can be shared.
std::string to_text(const Checkup& checkup);
nlohmann::ordered_json to_json(const Checkup& checkup);

}  // namespace edgepipe
