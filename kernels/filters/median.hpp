#pragma once

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// OpenCV's medianBlur, of size 3 or 5, for planes of 1, 2 or 4 channels.
void median(const Stream& stream, const PlaneJobs& jobs, int size);

namespace cuda {
decltype(kernels::median) median;
}

}  // namespace edgepipe::kernels
