#pragma once

#include <span>
#include <vector>

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

struct Denoise {
  float sigma = 0;  ///< Of the noise, in levels. 0 has it measured in each frame.
  int frames = 8;   ///< A new frame never counts for less than one in this many.
};

/// The planes that `denoise` keeps from frame to frame. They start as zeros, and their rows on
/// multiples of 16 bytes.
std::vector<PlaneShape> denoise_memory(const PlaneShape& picture);

/// Averages each pixel over time, for as long as the change around it is no more than noise would
/// make. Each plane and channel is taken by itself.
void denoise(const Stream& stream, const PlaneJobs& jobs, const Denoise& settings,
             const PerPlane<std::span<const Plane>>& memory);

}  // namespace edgepipe::kernels
