#pragma once

#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/words.cuh"

namespace edgepipe::kernels::cuda {

/// The part of a plane that a block samples from, to be held in shared memory: `Rows` rows of
/// `Chunks` chunks at most.
template <int Channels, int Chunks, int Rows>
class Footprint {
 public:
  static constexpr int kPitch = Chunks * kChunkBytes;
  using Memory = uint4[Rows][Chunks];

  /// For samples whose top left pixels lie between these.
  __device__ __forceinline__ Footprint(int2 least, int2 most)
      : left_(least.x * Channels & -kChunkBytes),
        top_(least.y),
        chunks_(divide_up((most.x + 2) * Channels - left_, kChunkBytes)),
        rows_(most.y + 2 - top_) {}

  __device__ __forceinline__ bool fits() const { return chunks_ <= Chunks && rows_ <= Rows; }

  /// The pixel that the memory starts with.
  __device__ __forceinline__ int2 origin() const { return {left_ / Channels, top_}; }

  /// For the whole block. What lies outside the plane gets the border.
  template <int Threads>
  __device__ __forceinline__ void start_loading(const ConstPlane& source, const Samples& border,
                                                Memory& memory) const {
    constexpr int kRowsAtOnce = Threads / Chunks;
    const unsigned thread = thread_in_block();
    const int column = static_cast<int>(thread % Chunks);
    const int first_row = static_cast<int>(thread / Chunks);
    if (column >= chunks_ || first_row >= kRowsAtOnce) return;
    const int x = left_ + column * kChunkBytes;
    const bool is_whole = x >= 0 && x + kChunkBytes <= source.row_samples() && is_aligned(source);
    if (is_whole && top_ >= 0 && top_ + rows_ <= source.height) {
      const std::uint8_t* from = source.row(top_ + first_row) + x;
      auto* to = at_shared_address<uint4>(opaque(shared_address(&memory[first_row][column])));
#pragma unroll
      for (int row = 0; row < Rows; row += kRowsAtOnce) {
        if (row < rows_ - first_row) __pipeline_memcpy_async(to + row * Chunks, from, kChunkBytes);
        from += kRowsAtOnce * source.stride;
      }
      return;
    }
#pragma unroll 1
    for (int row = first_row; row < rows_; row += kRowsAtOnce) {
      const int y = top_ + row;
      const bool starts_inside = x >= 0 && y >= 0 && y < source.height;
      if (starts_inside && is_whole) {
        __pipeline_memcpy_async(&memory[row][column], source.row(y) + x, kChunkBytes);
        continue;
      }
      memory[row][column] = chunk_of(border);
      const int inside = starts_inside ? min(kChunkBytes, source.row_samples() - x) : 0;
#pragma unroll 1
      for (int i = 0; i < inside; ++i)
        reinterpret_cast<std::uint8_t*>(&memory[row][column])[i] = source.row(y)[x + i];
    }
  }

  /// Likewise.
  static __device__ __forceinline__ void finish_loading() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
  }

 private:
  static __device__ __forceinline__ uint4 chunk_of(const Samples& pixel) {
    std::uint32_t word = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) word |= std::uint32_t{pixel.channels[i % Channels]} << 8 * i;
    return {word, word, word, word};
  }

  int left_;  ///< In bytes.
  int top_;
  int chunks_;
  int rows_;
};

}  // namespace edgepipe::kernels::cuda
