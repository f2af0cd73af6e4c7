#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/denoise_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const MeasureNoise&);
template void for_each_patch(const Stream&, const PlaneShape&, const MeasureChange<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const MeasureChange<2>&);
template void for_each_patch(const Stream&, const PlaneShape&, const MeasureChange<4>&);
template void for_each_patch(const Stream&, const PlaneShape&, const FollowChange<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const FollowChange<2>&);
template void for_each_patch(const Stream&, const PlaneShape&, const FollowChange<4>&);

}  // namespace edgepipe::kernels::cuda
