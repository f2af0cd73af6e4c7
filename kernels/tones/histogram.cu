#include <algorithm>

#include "kernels/cuda/check.hpp"
#include "kernels/tones/cuda/counting.cuh"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kPieceBytes = kLoadsInFlight * kLanes * kChunkBytes;

__global__ __launch_bounds__(
    kCountingThreads, kCountingBlocksPerMultiprocessor) void histogram_kernel(ConstPlane source,
                                                                              Histogram* counts) {
  __shared__ LaneCounters counters;
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y);
  // Whole rows would leave most warps idle while the last few are counted.
  const unsigned pieces_in_row = divide_up(source.row_samples(), kPieceBytes);
  const std::uint32_t total = counters.count([&](const auto& count) {
    for (unsigned piece = warp * gridDim.x + blockIdx.x; piece < pieces_in_row * source.height;
         piece += kCountingWarps * gridDim.x) {
      const int x = static_cast<int>(piece % pieces_in_row) * kPieceBytes;
      count_row(source.row(static_cast<int>(piece / pieces_in_row)) + x,
                min(kPieceBytes, source.row_samples() - x), lane, count);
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
