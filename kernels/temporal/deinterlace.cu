#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/temporal/deinterlace_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const FillField&);

}  // namespace edgepipe::kernels::cuda
