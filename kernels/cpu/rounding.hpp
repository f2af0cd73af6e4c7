#pragma once

#include <bit>
#include <cstdint>

#include "base/format.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels::cpu {

/// `round_to_byte`, held within `range`. GCC vectorises this clamp of integers in a third of the
/// instructions that one of floats takes.
inline std::uint8_t round_within(float value, LumaRange range = {}) {
  constexpr int kZero = std::bit_cast<int>(kRounding);
  return static_cast<std::uint8_t>(
      clamp(std::bit_cast<int>(value + kRounding), kZero + range.black, kZero + range.white));
}

}  // namespace edgepipe::kernels::cpu
