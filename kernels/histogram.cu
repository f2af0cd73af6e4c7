#include <algorithm>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/words.cuh"
#include "kernels/histogram.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kLanes = 32;
constexpr int kWarps = 16;
constexpr int kThreads = kLanes * kWarps;
constexpr int kBlocksPerMultiprocessor = 3;  // As many threads as one of Orin's SMs holds.
constexpr int kLoadsInFlight = 4;

/// For a whole warp: calls `count` with each sample of a row, in some lane.
template <typename Count>
__device__ __forceinline__ void count_row(const std::uint8_t* row, int samples, int lane,
                                          const Count& count) {
  const int head =
      min(samples, static_cast<int>(-reinterpret_cast<std::uintptr_t>(row) % kChunkBytes));
  const int chunks = (samples - head) / kChunkBytes;
  const int tail = head + chunks * kChunkBytes;
  if (lane < head) count(row[lane]);
  if (tail + lane < samples) count(row[tail + lane]);

  const auto* body = reinterpret_cast<const uint4*>(row + head);
  for (int first = lane; first < chunks; first += kLoadsInFlight * kLanes) {
    uint4 loaded[kLoadsInFlight];
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; ++i) {
      if (first + i * kLanes < chunks) loaded[i] = body[first + i * kLanes];
    }
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; ++i) {
      if (first + i * kLanes >= chunks) break;
      const std::uint32_t words[] = {loaded[i].x, loaded[i].y, loaded[i].z, loaded[i].w};
#pragma unroll
      for (int byte = 0; byte < kChunkBytes; ++byte) count(byte_of(words[byte / 4], byte % 4));
    }
  }
}

/// Each block counts in shared memory, with a column of counters for each lane. A lane thus has a
/// bank to itself, and a flat picture is no slower than noise.
__global__ __launch_bounds__(kThreads,
                             kBlocksPerMultiprocessor) void histogram_kernel(ConstPlane source,
                                                                             Histogram* counts) {
  __shared__ std::uint32_t counters[kLevels][kLanes];
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y);
  for (int level = warp; level < kLevels; level += kWarps) counters[level][lane] = 0;
  __syncthreads();

  const auto count = [&](std::uint32_t level) { atomicAdd(&counters[level][lane], 1); };
  const int blocks = static_cast<int>(gridDim.x);
  for (int y = warp * blocks + static_cast<int>(blockIdx.x); y < source.height;
       y += kWarps * blocks) {
    count_row(source.row(y), source.row_samples(), lane, count);
  }
  __syncthreads();

  const int level = warp * kLanes + lane;
  if (level >= kLevels) return;
  std::uint32_t total = 0;
  // Each lane starts at its own column, again to keep to its own bank.
  for (int i = 0; i < kLanes; ++i) total += counters[level][lane ^ i];
  if (total != 0) atomicAdd(&counts->bins[level], total);
}

}  // namespace

void histogram(const Stream& stream, const ConstPlane& source, Histogram* counts) {
  check(cudaMemsetAsync(counts, 0, sizeof(Histogram), stream.cuda), "clear a histogram");
  const int blocks =
      std::min(divide_up(source.height, kWarps), stream.multiprocessors * kBlocksPerMultiprocessor);
  histogram_kernel<<<blocks, dim3(kLanes, kWarps), 0, stream.cuda>>>(source, counts);
  check_launch();
}

}  // namespace edgepipe::kernels::cuda
