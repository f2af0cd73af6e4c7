#pragma once

#include <cstdint>

#include "kernels/cuda/tile.cuh"
#include "kernels/cuda/words.cuh"

namespace edgepipe::kernels::cuda {

/// One row of taps that each fit a signed byte, applied four to an instruction.
template <int Size>
class RowTaps {
 public:
  RowTaps() = default;

  /// Fewer than `Size` taps are centred.
  RowTaps(const int* taps, int count) {
    for (int i = 0; i < count; ++i) {
      const int at = i + (Size - count) / 2;
      groups_[at / 4] |= (static_cast<std::uint32_t>(taps[i]) & 0xff) << (at % 4 * 8);
    }
  }

  template <typename Row>
  __device__ __forceinline__ int apply(const Row& row, int output, int sum) const {
#pragma unroll
    for (int i = 0; i < kGroups; ++i)
      asm("dp4a.u32.s32 %0, %1, %2, %0;"
          : "+r"(sum)
          : "r"(row.four(output, 4 * i)), "r"(groups_[i]));
    return sum;
  }

 private:
  static constexpr int kGroups = divide_up(Size, 4);
  std::uint32_t groups_[kGroups] = {};
};

}  // namespace edgepipe::kernels::cuda
