#include "kernels/composition/paint_patches.hpp"
#include "kernels/cuda/for_each_patch.cuh"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const LayOver<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const LayOver<2>&);
template void for_each_patch(const Stream&, const PlaneShape&, const LayOver<4>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Letter&);
template void for_each_patch(const Stream&, const PlaneShape&, const Fill<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Fill<2>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Fill<4>&);
template void patch_planes<Hide>(const Stream&, const PlaneJobs&, const PerPlane<Hiding>&);

}  // namespace edgepipe::kernels::cuda
