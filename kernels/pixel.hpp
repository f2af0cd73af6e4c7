#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "base/plane.hpp"

#ifdef __CUDA_ARCH__
#define EDGEPIPE_UNROLL _Pragma("unroll")
#define EDGEPIPE_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__) || defined(__clang__)
#define EDGEPIPE_UNROLL
#define EDGEPIPE_NO_UNROLL
#else
#define EDGEPIPE_UNROLL _Pragma("GCC unroll 16")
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
#ifdef __CUDA_ARCH__
  std::uint32_t byte = 0;
  asm("cvt.pack.sat.u8.s32.b32 %0, 0, %1, 0;" : "=r"(byte) : "r"(value));
  __builtin_assume(byte <= 255);
  return static_cast<std::uint8_t>(byte);
#else
  return static_cast<std::uint8_t>(clamp(value, 0, 255));
#endif
}

/// The same value, of which nvcc then knows nothing, and so cannot work out again the long way.
template <typename Word>
EDGEPIPE_HOST_DEVICE Word opaque(Word word) {
#ifdef __CUDA_ARCH__
  asm("" : "+r"(word));
#endif
  return word;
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

/// A whole number below this, put in its mantissa, is added to it. A GPU adds faster than it
/// converts.
inline constexpr float kRaised = 0x1p23F;
inline constexpr int kRaisedBits = 0x4b000000;

/// Rounds what is added to it: floats this large have no fraction, and their bits count in ones.
inline constexpr float kRounding = 0x1.8p23F;

EDGEPIPE_HOST_DEVICE float float_of_bits(int bits) {
#ifdef __CUDA_ARCH__
  return __int_as_float(bits);
#else
  return std::bit_cast<float>(bits);
#endif
}

EDGEPIPE_HOST_DEVICE int bits_of_float(float value) {
#ifdef __CUDA_ARCH__
  return __float_as_int(value);
#else
  return std::bit_cast<int>(value);
#endif
}

/// Each digit of `order` picks one of the eight bytes of both words.
EDGEPIPE_HOST_DEVICE std::uint32_t pick_bytes(std::uint32_t low, std::uint32_t high, int order) {
#ifdef __CUDA_ARCH__
  return __byte_perm(low, high, order);
#else
  const auto byte = [&](int i) {
    const int digit = order >> 4 * i;
    return (((digit & 4) != 0 ? high : low) >> 8 * (digit & 3) & 0xff) << 8 * i;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
#endif
}

/// The bits of `kRaised` plus one byte of a word, moved up by `Place` bytes.
template <int Place = 0>
EDGEPIPE_HOST_DEVICE int raised_byte(std::uint32_t word, int index) {
  return static_cast<int>(pick_bytes(word, kRaisedBits, 0x7444 + (index - 4) * (1 << 4 * Place)));
}

/// Likewise with one half of a word.
EDGEPIPE_HOST_DEVICE int raised_half(std::uint32_t word, int index) {
  return static_cast<int>(pick_bytes(word, kRaisedBits, 0x7410 + 0x22 * index));
}

/// For a product that is exact, so that it does not matter whether it is rounded.
EDGEPIPE_HOST_DEVICE float add_exact_product(float a, float b, float sum) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, sum);
#else
  return a * b + sum;
#endif
}

EDGEPIPE_HOST_DEVICE float byte_as_float(std::uint32_t word, int index) {
#ifdef __CUDA_ARCH__
  return float_of_bits(raised_byte(word, index)) - kRaised;
#else
  return static_cast<float>(static_cast<int>(word >> 8 * index & 0xff));
#endif
}

/// `byte_as_float` times a factor that is used often.
EDGEPIPE_HOST_DEVICE float byte_times(std::uint32_t word, int index, float factor) {
#ifdef __CUDA_ARCH__
  return fmaf(float_of_bits(raised_byte(word, index)), factor, -kRaised * factor);
#else
  return byte_as_float(word, index) * factor;
#endif
}

/// Saturates and rounds to nearest with ties to even, as OpenCV's casts do.
EDGEPIPE_HOST_DEVICE std::uint8_t round_to_byte(float value) {
#ifdef __CUDA_ARCH__
  std::uint32_t byte = 0;
  asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
  return static_cast<std::uint8_t>(byte);
#else
  // Unlike `rint`, the sum vectorises on every CPU.
  return static_cast<std::uint8_t>(
      static_cast<int>((clamp(value, 0.F, 255.F) + kRounding) - kRounding));
#endif
}

/// Four of them, packed. On a GPU the conversion and the packing are one instruction.
EDGEPIPE_HOST_DEVICE std::uint32_t round_to_bytes(float a, float b, float c, float d) {
#ifdef __CUDA_ARCH__
  return saturate_to_word(__float2int_rn(a), __float2int_rn(b), __float2int_rn(c),
                          __float2int_rn(d));
#else
  return round_to_byte(a) | round_to_byte(b) << 8U | round_to_byte(c) << 16U |
         std::uint32_t{round_to_byte(d)} << 24U;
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
