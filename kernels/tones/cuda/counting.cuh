#pragma once

#include "kernels/cuda/words.cuh"
#include "kernels/tones/histogram.hpp"

/// For kernels in which each warp takes rows, or pieces of them.
namespace edgepipe::kernels::cuda {

inline constexpr int kCountingWarps = 16;
inline constexpr int kCountingThreads = kLanes * kCountingWarps;
inline constexpr int kCountingBlocksPerMultiprocessor = 3;  // All the threads that an Orin's holds.
inline constexpr int kLoadsInFlight = 4;

/// For a whole warp, or half of one: calls `count(word, byte)` with each sample of a row, in some
/// lane.
template <int Lanes = kLanes, typename Count>
__device__ __forceinline__ void count_row(const std::uint8_t* row, int samples, int lane,
                                          const Count& count) {
  static_assert(Lanes >= kChunkBytes);
  const int head =
      min(samples, static_cast<int>(-reinterpret_cast<std::uintptr_t>(row) % kChunkBytes));
  const int chunks = (samples - head) / kChunkBytes;
  const int tail = head + chunks * kChunkBytes;
  if (lane < head) count(row[lane], 0);
  if (tail + lane < samples) count(row[tail + lane], 0);

  const auto* body = reinterpret_cast<const uint4*>(row + head);
  for (int first = lane; first < chunks; first += kLoadsInFlight * Lanes) {
    uint4 loaded[kLoadsInFlight];
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; ++i) {
      if (first + i * Lanes < chunks) loaded[i] = body[first + i * Lanes];
    }
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; ++i) {
      if (first + i * Lanes >= chunks) break;
      const std::uint32_t words[] = {loaded[i].x, loaded[i].y, loaded[i].z, loaded[i].w};
#pragma unroll
      for (int byte = 0; byte < kChunkBytes; ++byte) count(words[byte / 4], byte % 4);
    }
  }
}

/// A block's histogram in shared memory, with a column of counters for each lane. A lane thus has a
/// bank to itself, and a flat picture is no slower than noise.
class LaneCounters {
 public:
  /// For the whole block: `count_rows` is given the function to call with each sample. Returns the
  /// count of the level that is the thread's index in the block, or 0 past the last.
  template <typename CountRows>
  __device__ __forceinline__ std::uint32_t count(const CountRows& count_rows) {
    const int lane = static_cast<int>(threadIdx.x);
    const int warp = static_cast<int>(threadIdx.y);
    for (int level = warp; level < kLevels; level += kCountingWarps) counters_[level][lane] = 0;
    __syncthreads();
    count_rows([&](std::uint32_t word, int byte) {
      atomicAdd(&item_for_byte<kLanes>(&counters_[0][lane], word, byte), 1);
    });
    __syncthreads();

    const int level = warp * kLanes + lane;
    if (level >= kLevels) return 0;
    std::uint32_t total = 0;
    // Each lane starts at its own column, again to keep to its own bank.
    for (int i = 0; i < kLanes; ++i) total += counters_[level][lane ^ i];
    return total;
  }

 private:
  std::uint32_t counters_[kLevels][kLanes];
};

}  // namespace edgepipe::kernels::cuda
