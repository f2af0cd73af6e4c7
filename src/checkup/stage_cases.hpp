#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace edgepipe {

struct StageCase {
  std::string type;
  std::string parameters = {};
  bool has_results = false;
  std::string before = {};  ///< Stages that make its input, each with a comma after it.

  /// As a pipeline file would have it.
  std::string yaml() const;
};

/// A row for each kernel that a stage can reach, for the self-test and the tests alike. A new stage
/// adds its own. The files that they read are written to `folder`. The source is named "input".
std::vector<StageCase> stage_cases(const std::filesystem::path& folder);

}  // namespace edgepipe
