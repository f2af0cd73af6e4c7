#include "kernels/composition/paint.hpp"

#include "kernels/composition/cpu/hide.hpp"
#include "kernels/composition/paint_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {

void fill(const Stream& stream, const Plane& target, Samples color) {
  with_channels(target.channels, [&](auto channels) {
    for_each_patch(stream, target, Fill<channels()>{target, color});
  });
}

void hide(const Stream& stream, const PlaneJobs& jobs, const PerPlane<Hiding>& hidings) {
  if (stream.launch([&] { cuda::patch_planes<Hide>(stream, jobs, hidings); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::hide(source, target, hidings.of(target.channels));
  });
}

void lay_over(const Stream& stream, const ConstPlane& colors, const ConstPlane& shares,
              const Plane& target) {
  with_channels(target.channels, [&](auto channels) {
    for_each_patch(stream, target, LayOver<channels()>{colors, shares, target});
  });
}

void letter(const Stream& stream, const Plane& target, const Lettering& text) {
  for_each_patch(stream, target, Letter{target, text});
}

}  // namespace edgepipe::kernels
