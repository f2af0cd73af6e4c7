#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/deep/deep_video_patches.hpp"

namespace edgepipe::kernels::cuda {

template void for_each_patch(const Stream&, const PlaneShape&,
                             const CutTo8Bits<PixelFormat::i420p10>&);
template void for_each_patch(const Stream&, const PlaneShape&,
                             const CutTo8Bits<PixelFormat::i422p10>&);
template void for_each_patch(const Stream&, const PlaneShape&,
                             const CutTo8Bits<PixelFormat::p010>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ToneMap<PixelFormat::nv12>&);
template void for_each_patch(const Stream&, const PlaneShape&,
                             const ToneMap<PixelFormat::i420p10>&);
template void for_each_patch(const Stream&, const PlaneShape&,
                             const ToneMap<PixelFormat::i422p10>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ToneMap<PixelFormat::p010>&);

}  // namespace edgepipe::kernels::cuda
