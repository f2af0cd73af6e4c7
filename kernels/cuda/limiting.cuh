#pragma once

#include "base/format.hpp"
#include "kernels/cuda/words.cuh"

namespace edgepipe::kernels::cuda {

/// Keeps a filter's finished samples within a range, four at a time.
class Limiting {
 public:
  explicit Limiting(LumaRange range)
      : blacks_(range.black * 0x01010101U), whites_(range.white * 0x01010101U) {}

  template <int Words>
  __device__ __forceinline__ void limit(std::uint32_t* words) const {
    if (blacks_ == 0 && whites_ == ~0U) return;
#pragma unroll
    for (int i = 0; i < Words; ++i) {
      // The distances from both ends differ by the limited sample's from the middle, twice over.
      const std::uint64_t doubled = std::uint64_t{blacks_} + whites_ +
                                    __vabsdiffu4(words[i], blacks_) -
                                    __vabsdiffu4(words[i], whites_);
      words[i] = static_cast<std::uint32_t>(doubled >> 1);
    }
  }

 private:
  std::uint32_t blacks_;
  std::uint32_t whites_;
};

/// For any filter.
template <int Words, typename Filter>
__device__ __forceinline__ void limit([[maybe_unused]] const Filter& filter,
                                      [[maybe_unused]] std::uint32_t* words) {
  if constexpr (std::is_base_of_v<Limiting, Filter>) filter.template limit<Words>(words);
}

}  // namespace edgepipe::kernels::cuda
