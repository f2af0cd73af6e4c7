#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/temporal/denoise_patches.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// The last block to end measures the noise, which spares a launch.
template <int Channels>
struct MeasureChangeAndNoise : FoldedPatches<MeasureChange<Channels>> {
  using Patches = FoldedPatches<MeasureChange<Channels>>;

  unsigned blocks = this->grid().x * this->grid().y;

  __device__ __forceinline__ void operator()(FoldingMemory& shared, int2 block) const {
    Patches::operator()(shared, block);
    if (this->folded.counts == nullptr) return;
    __syncthreads();
    if (threadIdx.y != 0) return;
    NoiseLevel& noise = *this->operation.memory.noise;
    unsigned done = 0;
    if (threadIdx.x == 0) {
      __threadfence();
      done = atomicInc(&noise.blocks_done, blocks - 1) + 1;
      __threadfence();
    }
    if (__shfl_sync(~0U, done, 0) != blocks) return;
    __syncwarp();
#pragma unroll
    for (unsigned level = 0; level < kLevels; level += kLanes)
      shared.counts.bins[level + threadIdx.x] =
          atomicExch(&noise.spreads.bins[level + threadIdx.x], 0);
    __syncwarp();
    if (threadIdx.x == 0) MeasureNoise::of(this->operation.memory, shared.counts);
  }
};

}  // namespace

void measure_change(const Stream& stream, const PlaneJobs& jobs,
                    const PerPlane<DenoiseMemory>& memories) {
  launch_on_planes(stream, jobs, [&](const PlaneJob& job, auto channels) {
    return MeasureChangeAndNoise<decltype(channels)::value>{
        {{job.target}, job.folded, {job.source, job.target, memories.of(channels)}}};
  });
}

template void patch_planes<FollowChange>(const Stream&, const PlaneJobs&,
                                         const PerPlane<DenoiseMemory>&);

}  // namespace edgepipe::kernels::cuda
