#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/temporal/motion_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const CompareWithBackground&);
template void for_each_patch(const Stream&, const PlaneShape&, const MeasureLight&);
template void for_each_patch(const Stream&, const PlaneShape&, const MarkCells&);

}  // namespace edgepipe::kernels::cuda
