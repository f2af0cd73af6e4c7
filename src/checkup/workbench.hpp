#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "media/context.hpp"
#include "runtime/report.hpp"

namespace edgepipe {

/// The graph of "stages: [`stages`]", with its source and outputs from `overrides`.
Graph graph_of_stages(const std::string& stages, const Overrides& overrides);

/// Runs whole pipelines, as a user would, in a folder that goes with it.
class Workbench {
 public:
  /// Paths are names in the folder, or URIs.
  struct Task {
    std::string input;
    std::string stages;
    std::string output;
    std::vector<std::string> settings = {};
  };

  explicit Workbench(NvmmUse nvmm);
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench();

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }

  /// Has SIGINT and SIGTERM remove the folder and end the process. Call it before any thread
  /// starts.
  void clear_up_on_signal() const;

  /// Prints nothing. Throws what went wrong.
  Report run(const Task& task, const std::shared_ptr<Device>& device) const;

  /// A message of a run's without the file's name, which means nothing to the user.
  std::string without_file(const std::string& message) const;

 private:
  NvmmUse nvmm_;
  std::filesystem::path folder_;
};

}  // namespace edgepipe
