#pragma once

#include "graph/plan.hpp"

namespace edgepipe {

/// What a plan takes. The first four are for each frame.
struct Costs {
  int passes = 0;               ///< Over a picture, other than transfers. Luma and chroma are one.
  int launches = 0;             ///< The kernels, copies and fills on a GPU.
  std::size_t moved_bytes = 0;  ///< Read and written, by all steps.
  std::size_t transferred_bytes = 0;  ///< The pixels that its transfers copy.

  std::size_t device_bytes = 0;
  std::size_t shared_bytes = 0;  ///< In the pools that its outputs draw on.
};

Costs costs_of(const Plan& plan, int frames_in_flight = 1);

/// Each buffer counts once, and one that is kept twice: it is both read and written.
std::size_t bytes_moved_by(const Plan& plan, const Step& step);

}  // namespace edgepipe
