#pragma once

#include <string>

#include "graph/service_file.hpp"

namespace edgepipe {

/// The pipeline's file, with the stages and the privacy that are running. It has no comments, and
/// a `${NAME}` stands for each value that may hold a password.
std::string running_yaml(const PipelineSpec& pipeline);

/// How the file stands now, comments aside.
struct FileState {
  bool is_saved;   ///< Whether it says what is running, or what `running_yaml` gives.
  bool is_edited;  ///< Whether it has changed since it was loaded.
};

FileState file_state(const PipelineSpec& pipeline);

}  // namespace edgepipe
