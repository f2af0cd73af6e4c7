#pragma once

#include <cstdint>

#include <cuda_fp16.h>

/// Comparisons of two samples at once, one in each half of a word. Read as half floats they keep
/// their order, and Orin has a single instruction for the larger of those, but none for integers.
namespace edgepipe::kernels::cuda {

__device__ __forceinline__ __half2 as_halves(std::uint32_t word) {
  return __halves2half2(__ushort_as_half(word & 0xffff), __ushort_as_half(word >> 16));
}

__device__ __forceinline__ std::uint32_t as_word(const __half2& halves) {
  return reinterpret_cast<const std::uint32_t&>(halves);
}

__device__ __forceinline__ std::uint32_t lower(std::uint32_t a, std::uint32_t b) {
  return as_word(__hmin2(as_halves(a), as_halves(b)));
}

__device__ __forceinline__ std::uint32_t higher(std::uint32_t a, std::uint32_t b) {
  return as_word(__hmax2(as_halves(a), as_halves(b)));
}

/// Undoes `Window::halves`: word i holds bytes i and i + 8 of the chunk.
__device__ __forceinline__ uint4 chunk_of_halves(const std::uint32_t* words) {
  const auto pair = [&](int i) { return words[i] + words[i + 1] * 256; };
  return {__byte_perm(pair(0), pair(2), 0x5410), __byte_perm(pair(4), pair(6), 0x5410),
          __byte_perm(pair(0), pair(2), 0x7632), __byte_perm(pair(4), pair(6), 0x7632)};
}

}  // namespace edgepipe::kernels::cuda
