#pragma once

#include "base/format.hpp"
#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

using edgepipe::Orientation;

/// For planes of 1, 2 or 4 channels.
void reorient(const Stream& stream, const PlaneJobs& jobs, Orientation orientation);

namespace cuda {
decltype(kernels::reorient) reorient;
}

}  // namespace edgepipe::kernels
