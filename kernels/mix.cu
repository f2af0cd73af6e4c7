#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/mix_patches.hpp"

namespace edgepipe::kernels::cuda {

template void patch_planes<MixRuns>(const Stream&, const PlaneJobs&, const PerPlane<Mixing>&);

}  // namespace edgepipe::kernels::cuda
