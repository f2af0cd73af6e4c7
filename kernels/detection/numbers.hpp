#pragma once

#include <cstdint>

#include "kernels/pixel.hpp"

namespace edgepipe::kernels {

/// The type of a tensor's numbers, by ONNX's code for it.
enum class NumberType { float32 = 1, int32 = 6, int64 = 7, float16 = 10 };

/// To the nearest, for a value that a half float can hold.
EDGEPIPE_HOST_DEVICE std::uint16_t half_of(float value) {
  // The product has a half float's exponent.
  const auto bits = static_cast<unsigned>(bits_of_float(value * 0x1p-112F));
  const unsigned size = bits & 0x7fffffffU;
  return static_cast<std::uint16_t>((bits >> 16 & 0x8000U) |
                                    (size + 0xfffU + (size >> 13 & 1U)) >> 13);
}

EDGEPIPE_HOST_DEVICE float float_of_half(std::uint16_t half) {
  const int size = (half & 0x7fff) << 13;
  const bool is_finite = (half & 0x7c00) != 0x7c00;
  const float value = is_finite ? float_of_bits(size) * 0x1p112F : float_of_bits(size | 0x7f800000);
  return (half & 0x8000) != 0 ? -value : value;
}

EDGEPIPE_HOST_DEVICE float number_at(const void* data, NumberType element, int index) {
  switch (element) {
    case NumberType::float16: return float_of_half(static_cast<const std::uint16_t*>(data)[index]);
    case NumberType::int32:
      return static_cast<float>(static_cast<const std::int32_t*>(data)[index]);
    case NumberType::int64:
      return static_cast<float>(static_cast<const std::int64_t*>(data)[index]);
    default: return static_cast<const float*>(data)[index];
  }
}

}  // namespace edgepipe::kernels
