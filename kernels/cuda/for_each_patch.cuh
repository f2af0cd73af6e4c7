#pragma once

#include "kernels/cuda/folding.cuh"
#include "kernels/cuda/planes.cuh"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels::cuda {

/// A thread for each patch.
template <typename Operation>
struct PatchGrid {
  static constexpr int kColumns = 32;
  static constexpr int kRows = 8;

  PlaneShape area;

  dim3 grid() const {
    return dim3(divide_up(area.width, kColumns * Operation::kWidth),
                divide_up(area.height, kRows * Operation::kHeight));
  }

  template <typename... Writer>
  __device__ __forceinline__ void call(const Operation& operation, int2 block,
                                       const Writer&... writer) const {
    const int x = (block.x * kColumns + static_cast<int>(threadIdx.x)) * Operation::kWidth;
    const int y = (block.y * kRows + static_cast<int>(threadIdx.y)) * Operation::kHeight;
    if (x < area.width && y < area.height) operation(x, y, writer...);
  }
};

template <typename Operation>
__global__ void patch_kernel(PatchGrid<Operation> patches,
                             const __grid_constant__ Operation operation) {
  patches.call(operation, {static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y)});
}

template <typename Operation>
void for_each_patch(const Stream& stream, const PlaneShape& area, const Operation& operation) {
  using Grid = PatchGrid<Operation>;
  const Grid patches{area};
  patch_kernel<<<patches.grid(), dim3(Grid::kColumns, Grid::kRows), 0, stream.cuda>>>(patches,
                                                                                      operation);
  check_launch();
}

template <typename Operation>
struct FoldedPatches : PatchGrid<Operation> {
  using Shared = FoldingMemory;

  Folded folded;
  Operation operation;

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    // A patch may be so small that asking at each store would show.
    if (folded.after == nullptr && folded.counts == nullptr)
      return this->call(operation, block, PlainWriter{});
    const Folding folding(shared, {nullptr, folded.after, folded.counts});
    __syncthreads();
    this->call(operation, block, folding);
    folding.finish();
  }
};

template <template <int> typename Operation, typename Settings>
void patch_planes(const Stream& stream, const PlaneJobs& jobs, const PerPlane<Settings>& settings) {
  launch_on_planes(stream, jobs, [&](const PlaneJob& job, auto channels) {
    using Built = Operation<decltype(channels)::value>;
    return FoldedPatches<Built>{
        {job.target}, job.folded, Built{job.source, job.target, settings.of(channels)}};
  });
}

}  // namespace edgepipe::kernels::cuda
