#pragma once

#include <string>

#include "graph/draft.hpp"

/// Each command returns the exit status, or throws.
namespace edgepipe::cli {

/// What `run` and `check` both take.
struct PipelineArguments {
  std::string pipeline;
  Overrides overrides;
  std::string device = "auto";
  std::string memory = "auto";
};

struct RunArguments : PipelineArguments {
  bool overwrite = false;
  int frames_in_flight = 0;  ///< 0 leaves it to the device.
  std::string report;
  std::string trace;
};

struct CheckArguments : PipelineArguments {
  bool dot = false;
};

struct StagesArguments {
  std::string type;
  bool markdown = false;
};

int run(const RunArguments& arguments);
int check(const CheckArguments& arguments);
int stages(const StagesArguments& arguments);

}  // namespace edgepipe::cli
