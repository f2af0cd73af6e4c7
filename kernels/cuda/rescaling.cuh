#pragma once

#include "kernels/convolve.hpp"
#include "kernels/cuda/words.cuh"

namespace edgepipe::kernels::cuda {

/// The `finish` of every convolution filter.
class Rescaling {
 public:
  explicit Rescaling(const Rescale& rescale)
      : rescale_(rescale),
        black_(static_cast<float>(rescale.range.black)),
        white_(static_cast<float>(rescale.range.white)) {}

  template <typename Sum>
  __device__ __forceinline__ std::uint32_t finish(const Sum* sums) const {
    const auto value = [&](int i) { return unrounded(static_cast<float>(sums[i])); };
    return round_to_bytes(value(0), value(1), value(2), value(3));
  }

  __device__ __forceinline__ float unrounded(float sum) const {
    return within_range(rescale_.unrounded(sum));
  }

  __device__ __forceinline__ float within_range(float level) const {
    return fminf(fmaxf(level, black_), white_);
  }

 private:
  Rescale rescale_;
  float black_;
  float white_;
};

/// The same where whole sums are neither scaled nor offset.
class Clamping {
 public:
  explicit Clamping(const Rescale& rescale) : range_(rescale.range) {}

  static bool suffices(const Rescale& rescale) { return rescale.scale == 1 && rescale.offset == 0; }

  __device__ __forceinline__ std::uint32_t finish(const int* sums) const {
    const auto value = [&](int i) { return min(max(sums[i], range_.black), range_.white); };
    return saturate_to_word(value(0), value(1), value(2), value(3));
  }

 private:
  LumaRange range_;
};

}  // namespace edgepipe::kernels::cuda
