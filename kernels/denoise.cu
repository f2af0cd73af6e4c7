#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/denoise_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const MeasureNoise&);
template void patch_planes<MeasureChange>(const Stream&, const PlaneJobs&,
                                          const PerPlane<DenoiseMemory>&);
template void patch_planes<FollowChange>(const Stream&, const PlaneJobs&,
                                         const PerPlane<DenoiseMemory>&);

}  // namespace edgepipe::kernels::cuda
