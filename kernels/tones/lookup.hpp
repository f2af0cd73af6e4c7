#pragma once

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// Sends each plane through its `after` table, which it must have.
void lookup(const Stream& stream, const PlaneJobs& jobs);

namespace cuda {
decltype(kernels::lookup) lookup;
}

}  // namespace edgepipe::kernels
