#pragma once

#include "kernels/run.hpp"

/// For a loop that a CPU's compiler is to vectorise.
#ifdef __CUDA_ARCH__
#define EDGEPIPE_UNROLL_ON_GPU EDGEPIPE_UNROLL
#elif defined(__CUDACC__) || defined(__clang__)
#define EDGEPIPE_UNROLL_ON_GPU
#else
#define EDGEPIPE_UNROLL_ON_GPU _Pragma("GCC unroll 1")
#endif

namespace edgepipe::kernels {

/// Of a run of little-endian samples, each of one byte or two.
template <int Bytes, typename Run>
EDGEPIPE_HOST_DEVICE int sample_at(const Run& run, int index) {
  const std::uint32_t word = run.words[index * Bytes / 4];
  return static_cast<int>(word >> 8 * (index * Bytes % 4) & ((1U << 8 * Bytes) - 1));
}

template <int Bytes>
EDGEPIPE_HOST_DEVICE int sample_at(const ConstPlane& plane, int x, int y) {
  const std::uint8_t* sample = plane.row(y) + x * Bytes;
  return Bytes == 1 ? sample[0] : sample[0] | sample[Bytes - 1] << 8;
}

/// For one of up to 23 bits.
EDGEPIPE_HOST_DEVICE float as_float(int sample) {
  return float_of_bits(sample | kRaisedBits) - kRaised;
}

}  // namespace edgepipe::kernels
