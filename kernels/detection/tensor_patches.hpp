#pragma once

#include "kernels/detection/tensor.hpp"

namespace edgepipe::kernels {

template <int Channels>
struct TensorPixels {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  ConstPlane first;
  ConstPlane chroma;
  ColorTransform to_rgb;
  int black;
  Rectangle area;
  float x_step;
  float y_step;
  TensorFormat format;
  void* tensor;

  /// The two pixels around a place, and how near it is to the second.
  struct Pair {
    int places[2];
    float share;
  };

  static EDGEPIPE_HOST_DEVICE Pair pair_at(int place, float step, int size) {
    const float exact = larger((static_cast<float>(place) + 0.5F) * step - 0.5F, 0.F);
    const int before = smaller(static_cast<int>(exact), size - 1);
    return {{before, smaller(before + 1, size - 1)}, exact - static_cast<float>(before)};
  }

  EDGEPIPE_HOST_DEVICE void color_at(int x, int y, float (&rgb)[3]) const {
    EDGEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) {
      if constexpr (Channels == 2) {
        const std::uint8_t* pair = chroma.row(y / 2) + x / 2 * 2;
        rgb[c] = to_rgb.apply(c, larger<int>(first.row(y)[x], black), pair[0], pair[1]);
      } else {
        rgb[c] = first.row(y)[Channels == 4 ? 4 * x + c : x];
      }
    }
  }

  EDGEPIPE_HOST_DEVICE void sample(int x, int y, float (&rgb)[3]) const {
    const Pair columns = pair_at(x, x_step, first.width);
    const Pair rows = pair_at(y, y_step, first.height);
    float corners[4][3];
    EDGEPIPE_UNROLL
    for (int i = 0; i < 4; ++i) color_at(columns.places[i % 2], rows.places[i / 2], corners[i]);
    EDGEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float upper = corners[0][c] + (corners[1][c] - corners[0][c]) * columns.share;
      const float lower = corners[2][c] + (corners[3][c] - corners[2][c]) * columns.share;
      rgb[c] = (upper + (lower - upper) * rows.share + kRounding) - kRounding;
    }
  }

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    float rgb[3] = {format.bars, format.bars, format.bars};
    if (x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height)
      sample(x - area.x, y - area.y, rgb);
    EDGEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float value =
          (format.is_bgr ? rgb[2 - c] : rgb[c]) * format.scales[c] + format.offsets[c];
      const int index = (c * format.height + y) * format.width + x;
      if (format.element == NumberType::float16) {
        static_cast<std::uint16_t*>(tensor)[index] = half_of(value);
      } else {
        static_cast<float*>(tensor)[index] = value;
      }
    }
  }
};

}  // namespace edgepipe::kernels
