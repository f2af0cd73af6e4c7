#pragma once

#include <cstdint>

#include "base/format.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels {

/// How Y, U and V encode a colour.
struct YuvEncoding {
  ColorMatrix matrix;
  ColorRange range;
};

/// An affine map between two triples of samples, in 20-bit fixed point.
struct ColorTransform {
  static constexpr int kBits = 20;

  static ColorTransform yuv_to_rgb(YuvEncoding from);
  static ColorTransform rgb_to_yuv(YuvEncoding to);
  static ColorTransform yuv_to_yuv(YuvEncoding from, YuvEncoding to);

  /// Output `row` of the triple (a, b, c). With `Extra` bits, each is the sum of 2^Extra samples.
  template <int Extra = 0>
  EDGEPIPE_HOST_DEVICE std::uint8_t apply(int row, int a, int b, int c) const {
    return saturate(unsaturated<Extra>(row, a, b, c));
  }

  template <int Extra = 0>
  EDGEPIPE_HOST_DEVICE int unsaturated(int row, int a, int b, int c) const {
    const int* weight = weights[row];
    const int shared = weight[1] * b + weight[2] * c + offsets[row] * (1 << Extra);
    return (weight[0] * a + shared) >> (kBits + Extra);
  }

  int weights[3][3];
  int offsets[3];  ///< With the half that rounds.
};

}  // namespace edgepipe::kernels
