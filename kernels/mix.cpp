#include "kernels/mix.hpp"

#include <cmath>

#include "kernels/for_each_patch.hpp"
#include "kernels/mix_patches.hpp"

namespace edgepipe::kernels {
namespace {

int fixed_point(double value) {
  return static_cast<int>(std::lrint(std::ldexp(value, Mix::kBits)));
}

template <bool ByAlpha>
void mix_bytes(const Stream& stream, const ConstPlane& first, const ConstPlane& second,
               const Plane& target, const Mix& weights) {
  const Plane bytes = target.as_one_channel();
  for_each_patch(stream, bytes,
                 MixRuns<ByAlpha>{first.as_one_channel(), second.as_one_channel(), bytes, weights});
}

}  // namespace

Mix::Mix(double a, double b, double offset, LumaRange range)
    : a(fixed_point(a)), b(fixed_point(b)), offset(fixed_point(offset + 0.5)), range(range) {}

void mix(const Stream& stream, const ConstPlane& first, const ConstPlane& second,
         const Plane& target, const Mix& weights) {
  mix_bytes<false>(stream, first, second, target, weights);
}

void mix_by_alpha(const Stream& stream, const ConstPlane& first, const ConstPlane& second,
                  const Plane& target, const Mix& weights) {
  mix_bytes<true>(stream, first, second, target, weights);
}

}  // namespace edgepipe::kernels
