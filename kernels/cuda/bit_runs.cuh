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

/// The runs that have a seed in them.
__device__ __forceinline__ std::uint32_t seeded_runs(std::uint32_t runs, std::uint32_t seeds) {
  // A carry goes from each seed to the end of its run.
  const auto upwards = [](std::uint32_t bits, std::uint32_t from) {
    return (((bits + from) ^ bits) & bits) | from;
  };
  return upwards(runs, seeds & runs) | __brev(upwards(__brev(runs), __brev(seeds & runs)));
}

/// Takes the lowest run out of `runs`, and returns it.
__device__ __forceinline__ std::uint32_t take_run(std::uint32_t& runs) {
  const std::uint32_t run = runs & ~(runs + (runs & -runs));
  runs ^= run;
  return run;
}

}  // namespace edgepipe::kernels::cuda
