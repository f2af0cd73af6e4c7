#pragma once

#include "outputs/output_type.hpp"

namespace edgepipe {

/// A file for each frame, named by its date. Nothing for a run without limits. It is PNG without a
/// quality.
std::optional<OutputSetup> configure_picture_recording(const OutputRequest& request,
                                                       std::optional<int> jpeg_quality);

}  // namespace edgepipe
