#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define EDGEPIPE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define EDGEPIPE_HOST_DEVICE inline
#endif

namespace edgepipe {

EDGEPIPE_HOST_DEVICE constexpr int divide_up(int value, int step) {
  return (value + step - 1) / step;
}

EDGEPIPE_HOST_DEVICE constexpr int round_up(int value, int step) {
  return divide_up(value, step) * step;
}

struct PlaneShape {
  int width = 0;
  int height = 0;
  int channels = 1;  ///< Interleaved samples in each pixel.

  EDGEPIPE_HOST_DEVICE int row_samples() const { return width * channels; }
  std::size_t samples() const { return static_cast<std::size_t>(row_samples()) * height; }
  bool operator==(const PlaneShape&) const = default;
};

/// In pixels, from the top left corner.
struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Rectangle&) const = default;
};

/// Borrows one plane of a picture, in host or GPU memory. Neither `data` nor `stride` need be
/// aligned, and what lies between two rows belongs to somebody else.
template <typename Sample>
struct PlaneView : PlaneShape {
  Sample* data = nullptr;
  int stride = 0;  ///< Samples from one row to the next.

  EDGEPIPE_HOST_DEVICE Sample* row(int y) const {
    return data + static_cast<std::ptrdiff_t>(y) * stride;
  }

  /// For work that treats all channels alike.
  PlaneView as_one_channel() const { return {{row_samples(), height, 1}, data, stride}; }

  /// Samples from the start of the first row to the end of the last.
  std::size_t extent() const {
    return static_cast<std::size_t>(height - 1) * stride + row_samples();
  }

  template <std::same_as<const Sample> Const>
  EDGEPIPE_HOST_DEVICE operator PlaneView<Const>() const {
    return {{width, height, channels}, data, stride};
  }
};

/// What lies under an area of the picture, in a plane of gray, nv12 or rgba.
template <typename Sample>
PlaneView<Sample> part_under(const PlaneView<Sample>& plane, const Rectangle& area) {
  const int step = plane.channels == 2 ? 2 : 1;
  return {{divide_up(area.width, step), divide_up(area.height, step), plane.channels},
          plane.row(area.y / step) + area.x / step * plane.channels,
          plane.stride};
}

using Plane = PlaneView<std::uint8_t>;
using ConstPlane = PlaneView<const std::uint8_t>;

}  // namespace edgepipe
