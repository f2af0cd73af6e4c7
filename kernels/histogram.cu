#include <algorithm>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/counting.cuh"

namespace edgepipe::kernels::cuda {
namespace {

__global__ __launch_bounds__(
    kCountingThreads, kCountingBlocksPerMultiprocessor) void histogram_kernel(ConstPlane source,
                                                                              Histogram* counts) {
  __shared__ LaneCounters counters;
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y);
  const int blocks = static_cast<int>(gridDim.x);
  const std::uint32_t total = counters.count([&](const auto& count) {
    for (int y = warp * blocks + static_cast<int>(blockIdx.x); y < source.height;
         y += kCountingWarps * blocks) {
      count_row(source.row(y), source.row_samples(), lane, count);
    }
  });
  if (total != 0) atomicAdd(&counts->bins[warp * kLanes + lane], total);
}

/// Not `cudaMemsetAsync`, so that a replayed graph is made of kernels alone.
__global__ void clearing_kernel(Histogram* counts) { counts->bins[threadIdx.x] = 0; }

}  // namespace

void clear_counts(const Stream& stream, Histogram* counts) {
  clearing_kernel<<<1, kLevels, 0, stream.cuda>>>(counts);
  check_launch();
}

void add_counts(const Stream& stream, const ConstPlane& source, Histogram* counts) {
  const int blocks = std::min(divide_up(source.height, kCountingWarps),
                              stream.multiprocessors * kCountingBlocksPerMultiprocessor);
  histogram_kernel<<<blocks, dim3(kLanes, kCountingWarps), 0, stream.cuda>>>(source, counts);
  check_launch();
}

}  // namespace edgepipe::kernels::cuda
