#pragma once

#include <cstdint>

/// A run is a row of neighbouring bits that are set.
namespace edgepipe::kernels::cuda {

__device__ __forceinline__ int highest_bit(std::uint32_t bits) {
  return 31 - __clz(static_cast<int>(bits));
}

__device__ __forceinline__ std::uint32_t run_starts(std::uint32_t runs) {
  return runs & ~(runs << 1);
}

/// The bits, and those beside them.
__device__ __forceinline__ std::uint32_t widened(std::uint32_t bits) {
  return bits | bits << 1 | bits >> 1;
}

/// The seeds, which lie in runs, and the higher bits of those runs: a carry goes through them.
__device__ __forceinline__ std::uint32_t to_ends_of_runs(std::uint32_t runs, std::uint32_t seeds) {
  return (((runs + seeds) ^ runs) & runs) | seeds;
}

/// Takes the lowest run out of `runs`, and returns it.
__device__ __forceinline__ std::uint32_t take_run(std::uint32_t& runs) {
  const std::uint32_t run = runs & ~(runs + (runs & -runs));
  runs ^= run;
  return run;
}

}  // namespace edgepipe::kernels::cuda
