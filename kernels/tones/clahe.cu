#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/tones/clahe_patches.hpp"
#include "kernels/tones/cuda/counting.cuh"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kLevelsInLane = kLevels / kLanes;

/// For one warp.
__device__ __forceinline__ void make_table(const int* counts, const ClaheGrid& grid,
                                           std::uint8_t* table) {
  const int first = static_cast<int>(threadIdx.x) * kLevelsInLane;
  int excess = 0;
  for (int level = first; level < first + kLevelsInLane; ++level)
    excess += max(counts[level] - grid.limit, 0);
  const Shares shares(grid, __shfl_sync(~0U, sum_up_to_lane(excess), kLanes - 1));

  int own[kLevelsInLane];
  int total = 0;
#pragma unroll
  for (int i = 0; i < kLevelsInLane; ++i)
    own[i] = total += clipped_bin(grid, first + i, counts[first + i], shares);
  const int before = sum_up_to_lane(total) - total;
#pragma unroll
  for (int i = 0; i < kLevelsInLane; ++i) table[first + i] = clahe_entry(grid, before + own[i]);
}

/// A block for each tile.
__global__ __launch_bounds__(kCountingThreads) void tables_kernel(ConstPlane source, ClaheGrid grid,
                                                                  Plane tables) {
  __shared__ LaneCounters counters;
  __shared__ int counts[kLevels];
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y);
  const int level = warp * kLanes + lane;
  const int left = static_cast<int>(blockIdx.x) * grid.tile_width;
  const int top = static_cast<int>(blockIdx.y) * grid.tile_height;
  const int unpadded = clamp(source.width - left, 0, grid.tile_width);

  if (level < kLevels) counts[level] = 0;
  const std::uint32_t total = counters.count([&](const auto& count) {
    // A tile's row is seldom long enough for a whole warp.
    constexpr int kHalf = kLanes / 2;
    for (int y = top + level / kHalf; y < top + grid.tile_height; y += 2 * kCountingWarps) {
      const std::uint8_t* row = source.row(reflect(y, source.height));
      count_row<kHalf>(row + left, unpadded, lane % kHalf, count);
      for (int x = unpadded + lane % kHalf; x < grid.tile_width; x += kHalf)
        count(row[reflect(left + x, source.width)], 0);
    }
  });
  if (total != 0)
    atomicAdd(&counts[clamp(level, grid.range.black, grid.range.white)], static_cast<int>(total));
  __syncthreads();
  if (warp == 0)
    make_table(counts, grid, tables.row(static_cast<int>(blockIdx.y * gridDim.x + blockIdx.x)));
}

}  // namespace

void clahe_tables(const Stream& stream, const ConstPlane& source, const ClaheGrid& grid,
                  const Plane& tables) {
  tables_kernel<<<dim3(grid.columns, grid.rows), dim3(kLanes, kCountingWarps), 0, stream.cuda>>>(
      source, grid, tables);
  check_launch();
}

void blend_tables(const Stream& stream, const BlendTables& blend, const Folded& folded) {
  launch_on_one_plane(stream, FoldedPatches<BlendTables>{{blend.target}, folded, blend});
}

template void for_each_patch(const Stream&, const PlaneShape&, const JoinTables&);

}  // namespace edgepipe::kernels::cuda
