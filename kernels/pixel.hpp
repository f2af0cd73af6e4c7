#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "base/plane.hpp"

#ifdef __CUDA_ARCH__
#define EDGEPIPE_UNROLL _Pragma("unroll")
#define EDGEPIPE_NO_UNROLL _Pragma("unroll 1")
#else
#define EDGEPIPE_UNROLL
#define EDGEPIPE_NO_UNROLL
#endif

namespace edgepipe::kernels {

/// One pixel of a plane, of however many channels.
struct Samples {
  std::uint8_t channels[4];
};

template <typename Number>
EDGEPIPE_HOST_DEVICE Number clamp(Number value, Number low, Number high) {
  const Number raised = value < low ? low : value;
  return raised > high ? high : raised;
}

EDGEPIPE_HOST_DEVICE std::uint8_t saturate(int value) {
  return static_cast<std::uint8_t>(clamp(value, 0, 255));
}

template <typename Number>
EDGEPIPE_HOST_DEVICE Number larger(Number a, Number b) {
  return a > b ? a : b;
}

template <typename Number>
EDGEPIPE_HOST_DEVICE Number smaller(Number a, Number b) {
  return a < b ? a : b;
}

template <typename Number>
EDGEPIPE_HOST_DEVICE Number absolute(Number value) {
  return value < 0 ? -value : value;
}

/// The sample that lies `share` out of 255 of the way from one to the other.
EDGEPIPE_HOST_DEVICE int interpolate(int from, int to, int share) {
  return static_cast<int>(static_cast<unsigned>(from * (255 - share) + to * share + 127) / 255);
}

/// Four values, saturated, with the first in the lowest byte. A GPU needs two instructions.
EDGEPIPE_HOST_DEVICE std::uint32_t saturate_to_word(int a, int b, int c, int d) {
#ifdef __CUDA_ARCH__
  std::uint32_t word = 0;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(b), "r"(a));
  return word;
#else
  return saturate(a) | saturate(b) << 8U | saturate(c) << 16U | std::uint32_t{saturate(d)} << 24U;
#endif
}

/// One byte of a word. The mantissa of 2^23 takes it as it is, and a GPU adds faster than it
/// converts.
EDGEPIPE_HOST_DEVICE float byte_as_float(std::uint32_t word, int index) {
#ifdef __CUDA_ARCH__
  return __uint_as_float(__byte_perm(word, 0x4b000000, 0x7440 | index)) - 0x1p23F;
#else
  return static_cast<float>(static_cast<int>(word >> 8 * index & 0xff));
#endif
}

/// Saturates and rounds to nearest with ties to even, as OpenCV's casts do.
EDGEPIPE_HOST_DEVICE std::uint8_t round_to_byte(float value) {
#ifdef __CUDA_ARCH__
  std::uint32_t byte = 0;
  asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
  return static_cast<std::uint8_t>(byte);
#else
  // Floats this large have no fraction. Unlike `rint`, the sum vectorises on every CPU.
  constexpr float kWhole = 0x1.8p23F;
  return static_cast<std::uint8_t>(static_cast<int>((clamp(value, 0.F, 255.F) + kWhole) - kWhole));
#endif
}

/// Between 0 and 1, which costs a GPU nothing.
EDGEPIPE_HOST_DEVICE float as_share(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return clamp(value, 0.F, 1.F);
#endif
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

/// Calls `work` with a plane's 1, 2 or 4 channels as a compile-time constant.
template <typename Work>
void with_channels(int channels, const Work& work) {
  switch (channels) {
    case 1: return work(std::integral_constant<int, 1>{});
    case 2: return work(std::integral_constant<int, 2>{});
    default: return work(std::integral_constant<int, 4>{});
  }
}

}  // namespace edgepipe::kernels
