#pragma once

#include "kernels/composition/mix.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels {

EDGEPIPE_HOST_DEVICE int mixed_sample(const Mix& mix, int first, int second) {
  const int sum = (first * mix.a + second * mix.b + mix.offset) >> Mix::kBits;
  return absolute(first - second) < mix.threshold ? first
                                                  : clamp(sum, mix.range.black, mix.range.white);
}

template <int Channels>
struct MixRuns {
  static constexpr int kWidth = 16 / Channels;
  static constexpr int kHeight = 4;
  using Pixels = Run<kWidth, Channels>;

  ConstPlane first;
  Plane target;
  Mixing mixing;

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int x, int top, const Writer& writer) const {
    for (int y = top; y < smaller(top + kHeight, target.height); ++y) {
      writer.store(mixed(Pixels::load(first, x, y), Pixels::load(mixing.second, x, y)), target, x,
                   y);
    }
  }

  EDGEPIPE_HOST_DEVICE Pixels::Packed mixed(const Pixels& a, const Pixels& b) const {
    const Mix& mix = mixing.weights;
    int out[Pixels::kBytes];
    EDGEPIPE_UNROLL
    for (int i = 0; i < Pixels::kBytes; ++i) out[i] = mixed_sample(mix, a.bytes[i], b.bytes[i]);
    if (Channels == 4 && mix.by_alpha) {
      EDGEPIPE_UNROLL
      for (int i = 0; i < Pixels::kBytes; ++i)
        out[i] = interpolate(a.bytes[i], out[i], i % 4 == 3 ? 0 : b.bytes[i | 3]);
    }
    return Pixels::Packed::saturated(out);
  }
};

}  // namespace edgepipe::kernels
