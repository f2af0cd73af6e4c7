// Each kernel is one block, with a thread for each level.

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/tones/tables.hpp"
#include "kernels/tones/tables_math.hpp"

namespace edgepipe::kernels::cuda {
namespace {

struct Cumulative {
  Population at_or_below;
  Population all;
};

__device__ Cumulative accumulate(const Histogram& counts, int level) {
  using Scan = cub::BlockScan<Population, kLevels, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  Cumulative cumulative;
  Scan(storage).InclusiveScan(
      Population::at(level, counts.bins[level]), cumulative.at_or_below,
      [](const Population& a, const Population& b) { return a + b; }, cumulative.all);
  return cumulative;
}

__global__ void equalizing_kernel(const Histogram* counts, LumaRange range, LookupTable* table) {
  __shared__ std::uint32_t darkest;
  const int level = static_cast<int>(threadIdx.x);
  const auto [at_or_below, all] = accumulate(*counts, level);
  const std::uint32_t count = counts->bins[level];
  if (count != 0 && count == at_or_below.count) darkest = count;
  __syncthreads();
  table->values[level] = equalized(level, at_or_below.count, darkest, all.count, range);
}

__global__ void otsu_kernel(const Histogram* counts, TwoTones tones, LookupTable* table,
                            std::int32_t* threshold) {
  using Reduce = cub::BlockReduce<OtsuSplit, kLevels>;
  __shared__ Reduce::TempStorage storage;
  __shared__ int chosen;
  const int level = static_cast<int>(threadIdx.x);
  const auto [at_or_below, all] = accumulate(*counts, level);
  const OtsuSplit best = Reduce(storage).Reduce(
      OtsuSplit(level, at_or_below, all),
      [](const OtsuSplit& a, const OtsuSplit& b) { return a.beats(b) ? a : b; });
  if (level == 0) *threshold = chosen = best.level();
  __syncthreads();
  table->values[level] = tones.of(level, chosen);
}

}  // namespace

void equalizing_table(const Stream& stream, const Histogram* counts, LumaRange range,
                      LookupTable* table) {
  equalizing_kernel<<<1, kLevels, 0, stream.cuda>>>(counts, range, table);
  check_launch();
}

void otsu_table(const Stream& stream, const Histogram* counts, TwoTones tones, LookupTable* table,
                std::int32_t* threshold) {
  otsu_kernel<<<1, kLevels, 0, stream.cuda>>>(counts, tones, table, threshold);
  check_launch();
}

template void for_each_patch(const Stream&, const PlaneShape&, const SmoothTables&);

}  // namespace edgepipe::kernels::cuda
