#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/detection/tensor_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const TensorPixels<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const TensorPixels<2>&);
template void for_each_patch(const Stream&, const PlaneShape&, const TensorPixels<4>&);

}  // namespace edgepipe::kernels::cuda
