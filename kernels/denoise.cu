#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/denoise_patches.hpp"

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
    NoiseLevel& noise = *this->operation.memory.noise;
    const int thread = thread_in_block();
    bool is_last = false;
    if (thread == 0) {
      __threadfence();
      is_last = atomicInc(&noise.blocks_done, blocks - 1) == blocks - 1;
      __threadfence();
    }
    if (__syncthreads_or(is_last ? 1 : 0) == 0) return;
    static_assert(kThreadsOf<Patches> == kLevels);
    shared.counts.bins[thread] = atomicExch(&noise.spreads.bins[thread], 0);
    __syncthreads();
    if (thread == 0) MeasureNoise::of(this->operation.memory, shared.counts);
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
