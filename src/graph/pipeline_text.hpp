#pragma once

#include <string>

#include "graph/service_file.hpp"

namespace edgepipe {

/// The pipeline's file, with the stages and the privacy that are running. It has no comments, and
/// a `${NAME}` stands for each value that may hold a password.
std::string running_yaml(const PipelineSpec& pipeline);

/// Whether the file, as it is now, says the same.
bool is_saved(const PipelineSpec& pipeline);

}  // namespace edgepipe
