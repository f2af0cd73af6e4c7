#include "kernels/cuda/separable.cuh"
#include "kernels/gaussian.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// The sums are out of 65536, and start at the half that rounds them.
template <int Size>
struct GaussianFilter : SeparableTaps<Size, std::uint8_t> {
  explicit GaussianFilter(const Gaussian& blur)
      : SeparableTaps<Size, std::uint8_t>(blur.taps, blur.taps, 1 << 15) {}

  static __device__ __forceinline__ std::uint32_t finish(const int* sums) {
    return bytes_at<2>(sums[0], sums[1], sums[2], sums[3]);
  }
};

}  // namespace

void gaussian(const Stream& stream, const PlaneJobs& jobs, const Gaussian& blur) {
  run_filter<Separable, GaussianFilter, 5, 11, 17, kMaxGaussianSize>(stream, jobs, blur.size(),
                                                                     blur);
}

}  // namespace edgepipe::kernels::cuda
