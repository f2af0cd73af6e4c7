#include <algorithm>
#include <cmath>

#include "kernels/cuda/row_taps.cuh"
#include "kernels/filters/convolve.hpp"
#include "kernels/filters/cuda/dense.cuh"
#include "kernels/filters/cuda/rescaling.cuh"
#include "kernels/filters/cuda/separable.cuh"

namespace edgepipe::kernels::cuda {
namespace {

/// For so few taps the tensor cores are slower.
template <typename Finish>
class ThreeByThree : public Finish {
 public:
  static constexpr int kSize = 3;
  static constexpr bool kUnrolled = true;
  static constexpr int kPatchRows = 8;
  using Sum = int;

  explicit ThreeByThree(const Convolution& convolution) : Finish(convolution.rescale) {
    const std::vector<int> taps(convolution.taps.begin(), convolution.taps.end());
    for (int y = 0; y < convolution.height; ++y)
      rows_[y + (kSize - convolution.height) / 2] = {&taps[y * convolution.width],
                                                     convolution.width};
  }

  static __device__ __forceinline__ Sum start() { return 0; }

  template <typename Tile>
  static __device__ __forceinline__ auto read(const Tile& tile, int y) {
    return tile.row(y);
  }

  template <typename Row>
  __device__ __forceinline__ Sum add(const Row& row, int tap_row, int output, Sum sum) const {
    return rows_[tap_row].apply(row, output, sum);
  }

 private:
  RowTaps<kSize> rows_[kSize];
};

template <int Size>
struct DenseFilter : Rescaling {
  static constexpr int kSize = Size;
  static constexpr int kTapBytes = 1;

  explicit DenseFilter(const Convolution& convolution) : Rescaling(convolution.rescale) {
    for (int y = 0; y < convolution.height; ++y) {
      taps.set(y + (Size - convolution.height) / 2, &convolution.taps[y * convolution.width],
               convolution.width);
    }
  }

  TapRows<Size, Size> taps{};
};

template <int Size>
struct SeparableFilter : Rescaling, SeparableTaps<Size, std::int8_t> {
  explicit SeparableFilter(const Convolution& convolution)
      : Rescaling(convolution.rescale),
        SeparableTaps<Size, std::int8_t>(convolution.row_taps, convolution.column_taps, 0) {}
};

bool fit_bytes(const std::vector<float>& taps) {
  return std::ranges::all_of(
      taps, [](float tap) { return tap == std::rint(tap) && tap >= INT8_MIN && tap <= INT8_MAX; });
}

float magnitude(const std::vector<float>& taps) {
  float sum = 0;
  for (const float tap : taps) sum += std::abs(tap);
  return sum;
}

/// Whether `SeparableTaps` can hold the sums, and they are the ones that float32 would give.
bool separates_into_bytes(const Convolution& convolution) {
  const float row_peak = 255 * magnitude(convolution.row_taps);
  return convolution.separable() && fit_bytes(convolution.row_taps) &&
         fit_bytes(convolution.column_taps) && row_peak <= UINT16_MAX &&
         row_peak * magnitude(convolution.column_taps) < 0x1p24F;
}

/// With a larger error, a fifth of the samples would be made twice.
bool is_worth_estimating(const Convolution& convolution) {
  return !convolution.separable() && ConvolutionEstimate(convolution).error < 0.1;
}

}  // namespace

void convolve(const Stream& stream, const PlaneJobs& jobs,
              const PerPlane<Convolution>& convolutions) {
  const Convolution& convolution = convolutions.main;
  const int size = std::max(convolution.width, convolution.height);
  // Up to 5x5 separating saves nothing.
  if ((size > 5 || !fit_bytes(convolution.taps)) && separates_into_bytes(convolution)) {
    run_filter<Separable, SeparableFilter, 7, 15>(stream, jobs, size, convolutions);
  } else if (fit_bytes(convolution.taps) && size <= 3 && Clamping::suffices(convolution.rescale) &&
             Clamping::suffices(convolutions.chroma.rescale)) {
    launch_filter<Stencil, ThreeByThree<Clamping>>(stream, jobs, convolutions);
  } else if (fit_bytes(convolution.taps) && size <= 3) {
    launch_filter<Stencil, ThreeByThree<Rescaling>>(stream, jobs, convolutions);
  } else if (fit_bytes(convolution.taps)) {
    run_filter<Dense, DenseFilter, 5, 7, 11, 15>(stream, jobs, size, convolutions);
  } else if (is_worth_estimating(convolution) && is_worth_estimating(convolutions.chroma)) {
    convolve_by_estimates(stream, jobs, convolutions);
  } else {
    convolve_floats(stream, jobs, convolutions);
  }
}

}  // namespace edgepipe::kernels::cuda
