#pragma once

#include <cmath>
#include <cstdint>

#include "base/plane.hpp"

#ifdef __CUDA_ARCH__
#define EDGEPIPE_UNROLL _Pragma("unroll")
#else
#define EDGEPIPE_UNROLL
#endif

namespace edgepipe::kernels {

template <typename Number>
EDGEPIPE_HOST_DEVICE Number clamp(Number value, Number low, Number high) {
  const Number raised = value < low ? low : value;
  return raised > high ? high : raised;
}

EDGEPIPE_HOST_DEVICE std::uint8_t saturate(int value) {
  return static_cast<std::uint8_t>(clamp(value, 0, 255));
}

/// Saturates and rounds to nearest with ties to even, as OpenCV's casts do.
EDGEPIPE_HOST_DEVICE std::uint8_t round_to_byte(float value) {
  // Floats this large have no fraction. Unlike `rint`, the sum vectorises on every CPU.
  constexpr float kWhole = 0x1.8p23F;
  return static_cast<std::uint8_t>(static_cast<int>((clamp(value, 0.F, 255.F) + kWhole) - kWhole));
}

/// OpenCV's default border, reflect-101: mirrors without repeating the edge pixel.
EDGEPIPE_HOST_DEVICE int reflect(int position, int size) {
  if (size == 1) return 0;
  const int last = size - 1;
  int folded = position < 0 ? -position : position;
  while (folded > last) {
    folded = 2 * last - folded;
    if (folded < 0) folded = -folded;
  }
  return folded;
}

}  // namespace edgepipe::kernels
