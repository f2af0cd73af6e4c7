#pragma once

#include "kernels/color/color_transform.hpp"
#include "kernels/detection/numbers.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// A model's input: three planes without padding, of float32 or float16.
struct TensorFormat {
  int width = 0;
  int height = 0;
  NumberType element = NumberType::float32;
  bool is_bgr = false;
  float bars = 0;  ///< The level of what the picture does not cover.

  /// For each plane, a level becomes level * scale + offset.
  float scales[3] = {1, 1, 1};
  float offsets[3] = {};
};

/// A gray, nv12 or rgba picture.
struct TensorSource {
  ConstPlane first;
  ConstPlane chroma = {};
  YuvEncoding encoding = {};
};

/// Scales the picture into `area` of the tensor. The levels are those of a conversion to RGB and a
/// bilinear resize, as models are trained with.
void make_tensor(const Stream& stream, const TensorSource& source, const Rectangle& area,
                 const TensorFormat& format, void* tensor);

}  // namespace edgepipe::kernels
