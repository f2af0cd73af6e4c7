#pragma once

#include <vector>

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

inline constexpr int kMaxBilateralSize = 15;

/// The weights of OpenCV's bilateralFilter by distance: a Gaussian curve, cut to a disc.
struct Nearness {
  Nearness(int size, double sigma);

  int size;
  std::vector<float> weights;  ///< In reading order.
};

/// Its weights by the sum of two pixels' differences in each channel but alpha.
struct Likeness {
  explicit Likeness(double sigma);

  float weights[1024] = {};
};

/// For planes of 1, 2 or 4 channels. The sums are defined in float32, tap by tap in reading order.
/// The nearness must be as its constructor made it: a GPU relies on the disc and its symmetry.
void bilateral(const Stream& stream, const PlaneJobs& jobs, const Nearness& nearness,
               const Likeness* likeness);

namespace cuda {
decltype(kernels::bilateral) bilateral;
}

}  // namespace edgepipe::kernels
