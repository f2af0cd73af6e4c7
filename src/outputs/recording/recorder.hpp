#pragma once

#include "outputs/files/muxer.hpp"
#include "outputs/output_type.hpp"

namespace edgepipe {

/// The keys `max_disk` and `max_age`.
std::vector<Parameter> limit_parameters();
RecordingLimits read_limits(const Arguments& arguments);

/// The keys of segments, limits and clips.
std::vector<Parameter> recording_parameters();

/// Nothing for one whole file, which is what a run writes without any of those keys.
std::optional<OutputSetup> configure_recording(const OutputRequest& request, Container container,
                                               EncoderKeys encoder);

}  // namespace edgepipe
