#pragma once

#include "kernels/cuda/limiting.cuh"
#include "kernels/filters/convolve.hpp"

namespace edgepipe::kernels::cuda {

/// The `finish` of every convolution filter.
class Rescaling : public Limiting {
 public:
  explicit Rescaling(const Rescale& rescale) : Limiting(rescale.range), rescale_(rescale) {}

  template <typename Sum>
  __device__ __forceinline__ std::uint32_t finish(const Sum* sums) const {
    const auto value = [&](int i) { return rescale_.unrounded(static_cast<float>(sums[i])); };
    return round_to_bytes(value(0), value(1), value(2), value(3));
  }

 private:
  Rescale rescale_;
};

/// The same where whole sums are neither scaled nor offset.
struct Clamping : Limiting {
  explicit Clamping(const Rescale& rescale) : Limiting(rescale.range) {}

  static bool suffices(const Rescale& rescale) { return rescale.scale == 1 && rescale.offset == 0; }

  static __device__ __forceinline__ std::uint32_t finish(const int* sums) {
    return saturate_to_word(sums[0], sums[1], sums[2], sums[3]);
  }
};

}  // namespace edgepipe::kernels::cuda
