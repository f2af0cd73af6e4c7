#include "kernels/color/color_patches.hpp"
#include "kernels/cuda/for_each_patch.cuh"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&, const Nv12ToRgb<3>&);
template void for_each_patch(const Stream&, const PlaneShape&, const Nv12ToRgb<4>&);
template void for_each_patch(const Stream&, const PlaneShape&, const RgbToNv12<3>&);
template void for_each_patch(const Stream&, const PlaneShape&, const RgbToNv12<4>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ReencodeNv12&);
template void for_each_patch(const Stream&, const PlaneShape&, const PackedToNv12<0>&);
template void for_each_patch(const Stream&, const PlaneShape&, const PackedToNv12<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const InterleaveChroma&);
template void for_each_patch(const Stream&, const PlaneShape&, const SplitChroma&);
template void for_each_patch(const Stream&, const PlaneShape&, const ChangeChannels<1, 3>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ChangeChannels<1, 4>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ChangeChannels<3, 1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ChangeChannels<3, 4>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ChangeChannels<4, 1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ChangeChannels<4, 3>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ChangeChannels<3, 3, true>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ChangeChannels<4, 3, true>&);

}  // namespace edgepipe::kernels::cuda
