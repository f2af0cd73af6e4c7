#include "kernels/paint.hpp"

#include "kernels/for_each_patch.hpp"
#include "kernels/paint_patches.hpp"

namespace edgepipe::kernels {

void fill(const Stream& stream, const Plane& target, Samples color) {
  with_channels(target.channels, [&](auto channels) {
    for_each_patch(stream, target, Fill<channels()>{target, color});
  });
}

void hide(const Stream& stream, const PlaneJobs& jobs, const PerPlane<Hiding>& hidings) {
  patch_planes<Hide>(stream, jobs, hidings);
}

void letter(const Stream& stream, const Plane& target, const Lettering& text) {
  for_each_patch(stream, target, Letter{target, text});
}

}  // namespace edgepipe::kernels
