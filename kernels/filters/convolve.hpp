#pragma once

#include <vector>

#include "base/format.hpp"
#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

inline constexpr int kMaxConvolutionSize = 15;

/// Turns a weighted sum into a sample: scaled, offset, rounded to even, and kept within `range`.
struct Rescale {
  float scale = 1;
  float offset = 0;
  LumaRange range;

  EDGEPIPE_HOST_DEVICE float unrounded(float sum) const { return sum * scale + offset; }
};

/// A correlation, as OpenCV's filter2D is.
///
/// The sum is defined in float32, tap by tap in reading order; a separable one along the row and
/// then down the column. With small whole taps it is exact, and the GPU uses integers instead.
struct Convolution {
  /// `rows` are of one odd length, and odd in number.
  explicit Convolution(const std::vector<std::vector<double>>& rows, double divisor = 1);

  bool separable() const { return !row_taps.empty(); }

  int width;
  int height;
  std::vector<float> taps;      ///< In reading order.
  std::vector<float> row_taps;  ///< With `column_taps`, the factors of `taps`, if it has any.
  std::vector<float> column_taps;
  Rescale rescale;
};

/// Whole taps of two signed bytes, whose sum gives a convolution's unrounded sample but for a known
/// error. Where that leaves no doubt how it rounds, the sum in float32 can be spared.
struct ConvolutionEstimate {
  explicit ConvolutionEstimate(const Convolution& convolution);

  std::vector<int> taps;
  float scale;
  float offset;
  double error;  ///< In levels, for any picture.
};

/// The two convolutions may differ in their `rescale` alone.
void convolve(const Stream& stream, const PlaneJobs& jobs,
              const PerPlane<Convolution>& convolutions);

namespace cuda {
decltype(kernels::convolve) convolve, convolve_floats, convolve_by_estimates;
}

}  // namespace edgepipe::kernels
