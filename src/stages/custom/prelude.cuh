// What a user's kernel sees. It is built into the program as text, and compiled by NVRTC with
// EDGEPIPE_RGB set to 0 or 1.
#pragma once

#include "stages/custom/kernel_frame.hpp"

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;

// These are templates, so that a user's own versions are preferred to them.
#define EDGEPIPE_COLOR_OPERATOR(op)                          \
  template <int = 0>                                         \
  __device__ float3 operator op(float3 a, float3 b) {        \
    return {a.x op b.x, a.y op b.y, a.z op b.z};             \
  }                                                          \
  template <int = 0>                                         \
  __device__ float3 operator op(float3 a, float b) {         \
    return {a.x op b, a.y op b, a.z op b};                   \
  }                                                          \
  template <int = 0>                                         \
  __device__ float3 operator op(float a, float3 b) {         \
    return {a op b.x, a op b.y, a op b.z};                   \
  }                                                          \
  template <typename Other>                                  \
  __device__ float3& operator op## = (float3 & a, Other b) { \
    return a = a op b;                                       \
  }
EDGEPIPE_COLOR_OPERATOR(+)
EDGEPIPE_COLOR_OPERATOR(-)
EDGEPIPE_COLOR_OPERATOR(*)
EDGEPIPE_COLOR_OPERATOR(/)
#undef EDGEPIPE_COLOR_OPERATOR

template <int = 0>
__device__ float3 operator-(float3 a) {
  return {-a.x, -a.y, -a.z};
}

template <int = 0>
__device__ float gray(float3 color) {
  return 0.299F * color.x + 0.587F * color.y + 0.114F * color.z;
}

template <typename From, typename To>
__device__ auto mix(From from, To to, float share) {
  return from + (to - from) * share;
}

namespace edgepipe {

/// Without repeating the edge, however far outside the index is.
__device__ inline int mirrored(int index, int size) {
  if (static_cast<unsigned>(index) < static_cast<unsigned>(size)) return index;
  if (size == 1) return 0;
  const int period = 2 * size - 2;
  const int within = abs(index % period);
  return within < size ? within : period - within;
}

/// NaN gives 0.
__device__ inline uint8_t to_byte(float value) {
  return static_cast<uint8_t>(__float2int_rn(fminf(fmaxf(value, 0.F), 255.F)));
}

}  // namespace edgepipe

#if EDGEPIPE_RGB
using Pixel = float3;
#else
using Pixel = float;
#endif

class Image : edgepipe::KernelFrame {
 public:
  using KernelFrame::frame;
  using KernelFrame::height;
  using KernelFrame::time;
  using KernelFrame::width;

  template <typename X, typename Y>
  __device__ Pixel operator()(X x, Y y) const {
    static_assert(X(0.5) + Y(0.5) == 0,
                  "in(x, y) takes whole numbers; in.sample(x, y) takes fractions");
    const uint8_t* row =
        source + static_cast<size_t>(edgepipe::mirrored(y, height)) * source_stride;
    const int column = edgepipe::mirrored(x, width);
#if EDGEPIPE_RGB
    const uint8_t* color = row + 4 * column;
    return make_float3(__ldg(color), __ldg(color + 1), __ldg(color + 2));
#else
    return (__ldg(row + column) - black) * gain;
#endif
  }

  /// Between pixels, whose centres are at whole numbers.
  __device__ Pixel sample(float x, float y) const {
    const int left = __float2int_rd(x);
    const int top = __float2int_rd(y);
    const Image& at = *this;
    return mix(mix(at(left, top), at(left + 1, top), x - left),
               mix(at(left, top + 1), at(left + 1, top + 1), x - left), y - top);
  }
};

class Output : edgepipe::KernelFrame {
 public:
  using KernelFrame::height;
  using KernelFrame::width;

  /// Does nothing outside the picture.
  __device__ void set(int x, int y, Pixel value) const {
    using edgepipe::to_byte;
    if (x < 0 || y < 0 || x >= width || y >= height) return;
    uint8_t* row = target + static_cast<size_t>(y) * target_stride;
#if EDGEPIPE_RGB
    const uint8_t alpha = source[static_cast<size_t>(y) * source_stride + 4 * x + 3];
    reinterpret_cast<uchar4*>(row)[x] = {to_byte(value.x), to_byte(value.y), to_byte(value.z),
                                         alpha};
#else
    row[x] = to_byte(value / gain + black);
#endif
  }
};
