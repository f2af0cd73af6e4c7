#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/mix_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const MixRuns<false>&);
template void for_each_patch(const Stream&, const PlaneShape&, const MixRuns<true>&);

}  // namespace edgepipe::kernels::cuda
