#pragma once

#include "kernels/mix.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels {

/// On planes that are taken as one channel.
template <bool ByAlpha>
struct MixRuns {
  static constexpr int kWidth = 16;
  static constexpr int kHeight = 1;

  ConstPlane first;
  ConstPlane second;
  Plane target;
  Mix mix;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto a = Run<kWidth>::load(first, x, y);
    const auto b = Run<kWidth>::load(second, x, y);
    int out[kWidth];
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      const int sum = (a.at(i) * mix.a + b.at(i) * mix.b + mix.offset) >> Mix::kBits;
      out[i] = absolute(a.at(i) - b.at(i)) < mix.threshold
                   ? a.at(i)
                   : clamp(sum, mix.range.black, mix.range.white);
      if constexpr (ByAlpha) out[i] = interpolate(a.at(i), out[i], i % 4 == 3 ? 0 : b.at(i | 3));
    }
    Run<kWidth>::store_saturated(out, target, x, y);
  }
};

}  // namespace edgepipe::kernels
