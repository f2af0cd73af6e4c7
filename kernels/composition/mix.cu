#include "kernels/composition/mix_patches.hpp"
#include "kernels/cuda/for_each_patch.cuh"

namespace edgepipe::kernels::cuda {

template void patch_planes<MixRuns>(const Stream&, const PlaneJobs&, const PerPlane<Mixing>&);

}  // namespace edgepipe::kernels::cuda
