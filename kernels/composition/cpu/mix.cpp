#include "kernels/composition/cpu/mix.hpp"

#include "kernels/composition/mix_patches.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels::cpu {
namespace {

template <bool HasThreshold>
void mix_row(const std::uint8_t* first, const std::uint8_t* second, int samples, Mix mix,
             std::uint8_t* __restrict row) {
  if constexpr (!HasThreshold) mix.threshold = 0;  // The compiler then drops the comparison.
  for (int x = 0; x < samples; ++x)
    row[x] = static_cast<std::uint8_t>(mixed_sample(mix, first[x], second[x]));
}

void subtract_row(const std::uint8_t* first, const std::uint8_t* second, int samples,
                  std::uint8_t* __restrict row) {
  for (int x = 0; x < samples; ++x) row[x] = larger(first[x], second[x]) - second[x];
}

bool is_subtraction(const Mix& mix) {
  const Mix subtraction(1, -1);
  return mix.a == subtraction.a && mix.b == subtraction.b && mix.offset == subtraction.offset &&
         mix.range.span() == 255 && mix.threshold == 0;
}

}  // namespace

void mix(const ConstPlane& source, const Plane& target, const Mixing& mixing) {
  if (mixing.weights.by_alpha && target.channels == 4)
    return for_each_patch(target, MixRuns<4>{source, target, mixing}, PlainWriter{});
  const bool subtracts = is_subtraction(mixing.weights);
  const int samples = target.row_samples();
  for_each_row(target.height, [&](int y) {
    const std::uint8_t* second = mixing.second.row(y);
    if (subtracts) return subtract_row(source.row(y), second, samples, target.row(y));
    mixing.weights.threshold > 0
        ? mix_row<true>(source.row(y), second, samples, mixing.weights, target.row(y))
        : mix_row<false>(source.row(y), second, samples, mixing.weights, target.row(y));
  });
}

}  // namespace edgepipe::kernels::cpu
