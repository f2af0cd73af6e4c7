#include <algorithm>
#include <cmath>

#include "kernels/convolve.hpp"
#include "kernels/cuda/byte_taps.cuh"
#include "kernels/cuda/rescaling.cuh"
#include "kernels/cuda/stencil.cuh"

namespace edgepipe::kernels::cuda {
namespace {

template <int Size, typename Finish>
class DenseBytes : public Finish {
 public:
  static constexpr int kSize = Size;
  static constexpr bool kUnrolled = Size <= 7;
  static constexpr int kPatchRows = Size == 3 ? 8 : 4;
  static constexpr int kStep = 1;
  using Sum = int;

  explicit DenseBytes(const Convolution& convolution) : Finish(convolution.rescale) {
    for (int y = 0; y < convolution.height; ++y) {
      rows_[y + (Size - convolution.height) / 2] = {&convolution.taps[y * convolution.width],
                                                    convolution.width};
    }
  }

  __device__ __forceinline__ Sum start() const { return 0; }

  template <typename Tile>
  __device__ __forceinline__ auto read(const Tile& tile, int y) const {
    return tile.row(y);
  }

  template <typename Row>
  __device__ __forceinline__ Sum add(const Row& row, int tap_row, int output, Sum sum) const {
    return rows_[tap_row].apply(row, output, sum);
  }

 private:
  RowTaps<Size, std::int8_t> rows_[Size];
};

template <int Size>
using DenseFilter = DenseBytes<Size, Rescaling>;
template <int Size>
using UnscaledFilter = DenseBytes<Size, Clamping>;

template <int Size>
struct SeparableFilter : Rescaling, SeparableBytes<Size, std::int8_t> {
  explicit SeparableFilter(const Convolution& convolution)
      : Rescaling(convolution.rescale),
        SeparableBytes<Size, std::int8_t>(convolution.row_taps, convolution.column_taps, 0) {}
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

/// Whether `SeparableBytes` can hold the sums, and they are the ones that float32 would give.
bool separates_into_bytes(const Convolution& convolution) {
  const float row_peak = 255 * magnitude(convolution.row_taps);
  return convolution.separable() && fit_bytes(convolution.row_taps) &&
         fit_bytes(convolution.column_taps) && row_peak <= UINT16_MAX &&
         row_peak * magnitude(convolution.column_taps) < 0x1p24F;
}

}  // namespace

void convolve(const Stream& stream, const PlaneJobs& jobs,
              const PerPlane<Convolution>& convolutions) {
  const Convolution& convolution = convolutions.main;
  const int size = std::max(convolution.width, convolution.height);
  // At 3x3 separating saves nothing.
  if ((size > 3 || !fit_bytes(convolution.taps)) && separates_into_bytes(convolution)) {
    run_stencil<SeparableFilter, 5, 7, 11, 15>(stream, jobs, size, convolutions);
  } else if (fit_bytes(convolution.taps) && size <= 3 && Clamping::suffices(convolution.rescale) &&
             Clamping::suffices(convolutions.chroma.rescale)) {
    run_stencil<UnscaledFilter, 3>(stream, jobs, size, convolutions);
  } else if (fit_bytes(convolution.taps)) {
    run_stencil<DenseFilter, 3, 5, 7, 11, 15>(stream, jobs, size, convolutions);
  } else {
    convolve_floats(stream, jobs, convolutions);
  }
}

}  // namespace edgepipe::kernels::cuda
