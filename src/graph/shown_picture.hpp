#pragma once

#include <string>

#include "graph/service_file.hpp"

/// Which picture a viewer gets who names none.
namespace edgepipe {

/// The last picture of a source or junction from which no mask is missing; empty if there is none.
/// One that comes less than once a second is the last choice.
std::string shown_picture(const PipelineSpec& pipeline, const std::string& timeline);

/// The pipeline's last, unless one would have to wait for that.
std::string usual_picture(const PipelineSpec& pipeline);

}  // namespace edgepipe
