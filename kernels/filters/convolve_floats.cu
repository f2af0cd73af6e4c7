// Convolution with any taps, in float32. The zeros that pad a kernel to a built size add nothing,
// so the sums round exactly as the CPU's do.

#include <algorithm>

#include "kernels/cuda/stencil.cuh"
#include "kernels/filters/convolve.hpp"
#include "kernels/filters/cuda/rescaling.cuh"

namespace edgepipe::kernels::cuda {
namespace {

template <int Size>
struct FloatTaps {
  float taps[Size] = {};

  FloatTaps() = default;
  FloatTaps(const float* given, int count) { std::copy_n(given, count, taps + (Size - count) / 2); }

  template <typename Row>
  __device__ __forceinline__ float apply(const Row& row, int output, float sum) const {
#pragma unroll
    for (int i = 0; i < Size; ++i) sum += taps[i] * static_cast<float>(row.one(output, i));
    return sum;
  }
};

template <int Size>
struct FloatFilter : Rescaling {
  static constexpr int kSize = Size;
  static constexpr bool kUnrolled = Size <= 5;
  using Sum = float;
  using Rescaling::Rescaling;

  __device__ __forceinline__ Sum start() const { return 0; }
};

template <int Size>
class DenseFilter : public FloatFilter<Size> {
 public:
  static constexpr int kPatchRows = 2;

  explicit DenseFilter(const Convolution& convolution) : FloatFilter<Size>(convolution.rescale) {
    for (int y = 0; y < convolution.height; ++y) {
      rows_[y + (Size - convolution.height) / 2] = {&convolution.taps[y * convolution.width],
                                                    convolution.width};
    }
  }

  template <typename Tile>
  __device__ __forceinline__ auto read(const Tile& tile, int y) const {
    return tile.row(y);
  }

  template <typename Row>
  __device__ __forceinline__ float add(const Row& row, int tap_row, int output, float sum) const {
    return rows_[tap_row].apply(row, output, sum);
  }

 private:
  FloatTaps<Size> rows_[Size];
};

template <int Size>
class SeparableFilter : public FloatFilter<Size> {
 public:
  static constexpr int kPatchRows = 4;

  struct RowSums {
    float sums[kChunkBytes];
  };

  explicit SeparableFilter(const Convolution& convolution)
      : FloatFilter<Size>(convolution.rescale),
        row_(convolution.row_taps.data(), convolution.width),
        column_(convolution.column_taps.data(), convolution.height) {}

  template <typename Tile>
  __device__ __forceinline__ RowSums read(const Tile& tile, int y) const {
    const auto row = tile.row(y);
    RowSums read;
#pragma unroll
    for (int i = 0; i < kChunkBytes; ++i) read.sums[i] = row_.apply(row, i, 0);
    return read;
  }

  __device__ __forceinline__ float add(const RowSums& read, int tap_row, int output,
                                       float sum) const {
    return sum + column_.taps[tap_row] * read.sums[output];
  }

 private:
  FloatTaps<Size> row_;
  FloatTaps<Size> column_;
};

}  // namespace

void convolve_floats(const Stream& stream, const PlaneJobs& jobs,
                     const PerPlane<Convolution>& convolutions) {
  const Convolution& convolution = convolutions.main;
  const int size = std::max(convolution.width, convolution.height);
  if (convolution.separable()) {
    run_filter<Stencil, SeparableFilter, 3, 7, 15>(stream, jobs, size, convolutions);
  } else {
    run_filter<Stencil, DenseFilter, 3, 5, 7, 11, 15>(stream, jobs, size, convolutions);
  }
}

}  // namespace edgepipe::kernels::cuda
