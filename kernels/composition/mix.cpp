#include "kernels/composition/mix.hpp"

#include <cmath>

#include "kernels/composition/cpu/mix.hpp"
#include "kernels/composition/mix_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {
namespace {

int fixed_point(double value) {
  return static_cast<int>(std::lrint(std::ldexp(value, Mix::kBits)));
}

}  // namespace

Mix::Mix(double a, double b, double offset, LumaRange range)
    : a(fixed_point(a)), b(fixed_point(b)), offset(fixed_point(offset + 0.5)), range(range) {}

void mix(const Stream& stream, const PlaneJobs& jobs, const PerPlane<Mixing>& mixings) {
  if (stream.launch([&] { cuda::patch_planes<MixRuns>(stream, jobs, mixings); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::mix(source, target, mixings.of(target.channels));
  });
}

}  // namespace edgepipe::kernels
