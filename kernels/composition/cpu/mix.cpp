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

/// Where the weights add up to 1, only the difference is scaled, and 16 bits hold every step.
void blend_row(const std::uint8_t* first, const std::uint8_t* second, int samples, Mix mix,
               std::uint8_t* __restrict row) {
  const auto share = static_cast<std::int16_t>(mix.b);
  for (int x = 0; x < samples; ++x) {
    const auto difference = static_cast<std::int16_t>((second[x] - first[x]) << (17 - Mix::kBits));
    const auto halves = static_cast<std::int16_t>(difference * share >> 16);
    const auto sum = static_cast<std::int16_t>(first[x] + ((halves + 1) >> 1));
    row[x] = static_cast<std::uint8_t>(clamp(sum, static_cast<std::int16_t>(mix.range.black),
                                             static_cast<std::int16_t>(mix.range.white)));
  }
}

bool is_blend(const Mix& mix) {
  const Mix first_alone(1, 0);
  return mix.a + mix.b == first_alone.a && absolute(mix.b) <= INT16_MAX &&
         mix.offset == first_alone.offset && mix.threshold == 0;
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
  const bool blends = is_blend(mixing.weights);
  const int samples = target.row_samples();
  for_each_row(target.height, [&](int y) {
    const std::uint8_t* second = mixing.second.row(y);
    if (subtracts) return subtract_row(source.row(y), second, samples, target.row(y));
    if (blends) return blend_row(source.row(y), second, samples, mixing.weights, target.row(y));
    mixing.weights.threshold > 0
        ? mix_row<true>(source.row(y), second, samples, mixing.weights, target.row(y))
        : mix_row<false>(source.row(y), second, samples, mixing.weights, target.row(y));
  });
}

}  // namespace edgepipe::kernels::cpu
