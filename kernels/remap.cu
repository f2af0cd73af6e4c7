#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/remap_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const Remap<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Remap<2>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Remap<4>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Warp<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Warp<2>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Warp<4>&);

}  // namespace edgepipe::kernels::cuda
