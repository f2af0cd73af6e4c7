#pragma once

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

inline constexpr int kMaxBoxSize = 31;

/// OpenCV's blur, with a square of odd size, for planes of 1, 2 or 4 channels.
void box(const Stream& stream, const PlaneJobs& jobs, int size);

namespace cuda {
decltype(kernels::box) box;
}

}  // namespace edgepipe::kernels
