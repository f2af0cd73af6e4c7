#pragma once

#include <algorithm>

#include "kernels/pixel.hpp"

namespace edgepipe::kernels::cpu {

/// Writes `radius` pixels before the row's first and after its last.
template <typename Sample>
void reflect_ends(Sample* row, const PlaneShape& shape, int radius) {
  for (int i = 0; i < radius; ++i) {
    for (const int x : {-1 - i, shape.width + i}) {
      for (int c = 0; c < shape.channels; ++c)
        row[x * shape.channels + c] = row[reflect(x, shape.width) * shape.channels + c];
    }
  }
}

/// Fills `padded` with row `y`, which may be outside, and a border of `radius` pixels on each side.
template <typename Sample>
void load_padded(const ConstPlane& plane, int y, int radius, Sample* padded) {
  Sample* row = padded + radius * plane.channels;
  std::copy_n(plane.row(reflect(y, plane.height)), plane.row_samples(), row);
  reflect_ends(row, plane, radius);
}

}  // namespace edgepipe::kernels::cpu
