#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/temporal/matching_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const MatchCost<false>&);
template void for_each_patch(const Stream&, const PlaneShape&, const MatchCost<true>&);
template void for_each_patch(const Stream&, const PlaneShape&, const CentreFineSearch&);

}  // namespace edgepipe::kernels::cuda
