#pragma once

#include "kernels/cuda/words.cuh"
#include "kernels/jobs.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels::cuda {

/// A block's own copy of what is `Folded`, in shared memory.
struct FoldingMemory {
  LookupTable before;
  LookupTable after;
  Histogram counts;
};

/// Four samples at once.
__device__ __forceinline__ std::uint32_t look_up(const LookupTable& table, std::uint32_t word) {
  const auto value = [&](int byte) { return item_for_byte(table.values, word, byte); };
  return bytes_at<0>(value(0), value(1), value(2), value(3));
}

__device__ __forceinline__ uint2 look_up(const LookupTable& table, const uint2& words) {
  return {look_up(table, words.x), look_up(table, words.y)};
}

__device__ __forceinline__ uint4 look_up(const LookupTable& table, const uint4& chunk) {
  return {look_up(table, chunk.x), look_up(table, chunk.y), look_up(table, chunk.z),
          look_up(table, chunk.w)};
}

/// Does what is folded after a kernel, to the samples on their way out.
class Folding {
 public:
  Folding() = default;

  /// For the whole block, which must synchronise before it writes a sample.
  __device__ __forceinline__ Folding(FoldingMemory& memory, const Folded& folded)
      : memory_(&memory), maps_(folded.after != nullptr), counts_(folded.counts) {
    copy_table(folded.before, memory.before);
    copy_table(folded.after, memory.after);
    if (counts_ == nullptr) return;
    for (unsigned level = thread(); level < kLevels; level += threads())
      memory.counts.bins[level] = 0;
  }

  __device__ __forceinline__ bool is_idle() const { return !maps_ && counts_ == nullptr; }

  /// One, two or four words, of which the first `inside` bytes lie inside the plane.
  template <typename Unit>
  __device__ __forceinline__ Unit pass(Unit samples, int inside) const {
    constexpr int kBytes = sizeof(Unit);
    if (maps_) samples = look_up(memory_->after, samples);
    if (counts_ == nullptr) return samples;
    if (inside >= kBytes) {
      count(samples);
    } else {
      for_each_byte(samples, inside, [&](int /*index*/, std::uint8_t level) { count_one(level); });
    }
    return samples;
  }

  /// As `PlainWriter`'s.
  template <int Pixels, int Channels, int Rows>
  __device__ __forceinline__ void store_rows(PackedRun<Pixels, Channels> (&runs)[Rows],
                                             const Plane& target, int x, int top) const {
#pragma unroll
    for (int y = 0; y < Rows; ++y) {
      if (is_idle() || top + y >= target.height) break;
#pragma unroll
      for (int i = 0; i < Pixels * Channels / 4; ++i)
        runs[y].words[i] = pass(runs[y].words[i], (target.width - x) * target.channels - 4 * i);
    }
    PackedRun<Pixels, Channels>::store_rows(runs, target, x, top);
  }

  template <int Pixels, int Channels>
  __device__ __forceinline__ void store(const PackedRun<Pixels, Channels>& run, const Plane& target,
                                        int x, int y) const {
    PackedRun<Pixels, Channels> runs[] = {run};
    store_rows(runs, target, x, y);
  }

  template <int Pixels, int Channels>
  __device__ __forceinline__ void store(const Run<Pixels, Channels>& run, const Plane& target,
                                        int x, int y) const {
    store(run.packed(), target, x, y);
  }

  __device__ __forceinline__ void store(std::uint8_t sample, std::uint8_t& target) const {
    if (maps_) sample = memory_->after.values[sample];
    if (counts_ != nullptr) count_one(sample);
    target = sample;
  }

  /// For the whole block, once it has written all.
  __device__ __forceinline__ void finish() const {
    if (counts_ == nullptr) return;
    __syncthreads();
    for (unsigned level = thread(); level < kLevels; level += threads()) {
      const std::uint32_t total = memory_->counts.bins[level];
      if (total != 0) atomicAdd(&counts_->bins[level], total);
    }
  }

 private:
  static __device__ __forceinline__ unsigned thread() { return thread_in_block(); }
  static __device__ __forceinline__ unsigned threads() { return blockDim.x * blockDim.y; }

  static __device__ __forceinline__ void copy_table(const LookupTable* from, LookupTable& to) {
    if (from == nullptr || thread() >= kLevels / 4) return;
    reinterpret_cast<std::uint32_t*>(to.values)[thread()] =
        reinterpret_cast<const std::uint32_t*>(from->values)[thread()];
  }

  __device__ __forceinline__ void count_one(std::uint32_t level) const {
    atomicAdd(&memory_->counts.bins[level], 1);
  }

  __device__ __forceinline__ void count(std::uint32_t word) const {
#pragma unroll
    for (int byte = 0; byte < 4; ++byte)
      atomicAdd(&item_for_byte(memory_->counts.bins, word, byte), 1);
  }

  __device__ __forceinline__ void count(const uint2& words) const {
    count(words.x);
    count(words.y);
  }

  __device__ __forceinline__ void count(const uint4& chunk) const {
    count(uint2{chunk.x, chunk.y});
    count(uint2{chunk.z, chunk.w});
  }

  FoldingMemory* memory_ = nullptr;
  bool maps_ = false;
  Histogram* counts_ = nullptr;
};

}  // namespace edgepipe::kernels::cuda
