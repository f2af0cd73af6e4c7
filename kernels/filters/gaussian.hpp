#pragma once

#include <cmath>
#include <vector>

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

inline constexpr int kMaxGaussianSize = 31;

/// The blur of OpenCV's 8-bit GaussianBlur.
struct Gaussian {
  /// `size` is odd. A `sigma` of 0 is derived from the size.
  Gaussian(int size, double sigma);

  /// OpenCV's choice.
  static int size_for(double sigma) { return static_cast<int>(std::lrint(6 * sigma + 1)) | 1; }

  int size() const { return static_cast<int>(taps.size()); }

  /// True of a very small sigma, which leaves all the weight on the centre.
  bool changes_nothing() const { return taps[taps.size() / 2] == 256; }

  double sigma;
  std::vector<int> taps;  ///< Out of 256.
};

/// Not for a blur that changes nothing: 256 does not fit a byte.
void gaussian(const Stream& stream, const PlaneJobs& jobs, const Gaussian& blur);

namespace cuda {
decltype(kernels::gaussian) gaussian;
}

}  // namespace edgepipe::kernels
