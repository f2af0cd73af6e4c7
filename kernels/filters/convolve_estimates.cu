// Convolution with taps that do not fit a byte, on the tensor cores all the same. Few samples come
// near enough to a half to need the CPU's own sum.

#include <algorithm>

#include "kernels/cuda/limiting.cuh"
#include "kernels/filters/convolve.hpp"
#include "kernels/filters/cuda/dense.cuh"

namespace edgepipe::kernels::cuda {
namespace {

template <int Size>
class EstimatingFilter : public Limiting {
 public:
  static constexpr int kSize = Size;
  static constexpr int kTapBytes = 2;

  explicit EstimatingFilter(const Convolution& convolution)
      : Limiting(convolution.rescale.range), rescale_(convolution.rescale) {
    const ConvolutionEstimate estimate(convolution);
    scale_ = estimate.scale;
    offset_ = estimate.offset;
    surely_within_ = std::nextafter(static_cast<float>(0.5 - estimate.error), 0.F);
    const int width = convolution.width;
    for (int y = 0; y < convolution.height; ++y) {
      const int row = y + (Size - convolution.height) / 2;
      const int* whole = &estimate.taps[y * width];
      int high[Size];
      std::transform(whole, whole + width, high, [](int tap) { return (tap + 128) >> 8; });
      taps.set(row, high, width);
      taps.set(Size + row, whole, width);
      std::copy_n(&convolution.taps[y * width], width, exact_taps_[row] + (Size - width) / 2);
    }
  }

  __device__ __forceinline__ std::uint32_t finish(const int* sums) const {
    return round_to_bytes(estimate(sums[0]), estimate(sums[1]), estimate(sums[2]),
                          estimate(sums[3]));
  }

  __device__ __forceinline__ std::uint32_t doubts(const int* sums) const {
    std::uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float level = estimate(sums[i]);
      if (fabsf(level + kRounding - kRounding - level) >= surely_within_) bits |= 1U << i;
    }
    return bits;
  }

  template <typename Tile>
  __device__ __forceinline__ std::uint32_t exact(const Tile& tile, int top, int x) const {
    [[maybe_unused]] constexpr int kUnroll = Size <= 5 ? Size : 1;
    float sum = 0;
#pragma unroll kUnroll
    for (int y = 0; y < Size; ++y) {
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        const auto sample =
            tile.template at<std::uint8_t>(top + y, x + (i - Size / 2) * Tile::kChannels);
        sum +=
            exact_taps_[y][i] * static_cast<float>(static_cast<int>(opaque<std::uint32_t>(sample)));
      }
    }
    return round_to_byte(rescale_.unrounded(sum));
  }

  TapRows<2 * Size, Size> taps{};

 private:
  __device__ __forceinline__ float estimate(int sum) const {
    return fmaf(static_cast<float>(sum), scale_, offset_);
  }

  Rescale rescale_;
  float scale_;
  float offset_;
  float surely_within_;  ///< An estimate that is nearer to a whole level rounds rightly.
  float exact_taps_[Size][Size] = {};
};

}  // namespace

void convolve_by_estimates(const Stream& stream, const PlaneJobs& jobs,
                           const PerPlane<Convolution>& convolutions) {
  const int size = std::max(convolutions.main.width, convolutions.main.height);
  run_filter<Dense, EstimatingFilter, 3, 5, 7, 11, 15>(stream, jobs, size, convolutions);
}

}  // namespace edgepipe::kernels::cuda
