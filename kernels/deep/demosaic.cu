#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/deep/demosaic_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const Demosaic<1, false>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Demosaic<1, true>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Demosaic<2, false>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Demosaic<2, true>&);

}  // namespace edgepipe::kernels::cuda
