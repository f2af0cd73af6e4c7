#include "kernels/color/grade_patches.hpp"
#include "kernels/cuda/for_each_patch.cuh"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const GrayWorld&);
template void for_each_patch(const Stream&, const PlaneShape&, const GradeRgba<const Curves*>&);
template void for_each_patch(const Stream&, const PlaneShape&, const GradeNv12<const Curves*>&);
template void for_each_patch(const Stream&, const PlaneShape&, const GradeRgba<Cube>&);
template void for_each_patch(const Stream&, const PlaneShape&, const GradeNv12<Cube>&);

}  // namespace edgepipe::kernels::cuda
