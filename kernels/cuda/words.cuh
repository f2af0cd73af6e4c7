#pragma once

#include <cstdint>
#include <type_traits>

#include "base/plane.hpp"
#include "kernels/pixel.hpp"

/// Arithmetic on bytes packed into 32-bit words.
namespace edgepipe::kernels::cuda {

/// The widest load or store.
inline constexpr int kChunkBytes = sizeof(uint4);

/// Whether every row starts on a multiple of `bytes`.
EDGEPIPE_HOST_DEVICE bool is_aligned(const ConstPlane& plane, unsigned bytes = kChunkBytes) {
  return (reinterpret_cast<std::uintptr_t>(plane.data) | plane.stride) % bytes == 0;
}

__device__ __forceinline__ std::uint32_t byte_of(std::uint32_t word, int index) {
  return __byte_perm(word, 0, 0x4440 | index);
}

/// The same value, of which nvcc then knows nothing, and so cannot work out again the long way.
template <typename Word>
__device__ __forceinline__ Word opaque(Word word) {
  asm("" : "+r"(word));
  return word;
}

/// Shared memory has addresses of 32 bits, which can be worked out like any other number.
__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

template <typename Item>
__device__ __forceinline__ Item* at_shared_address(std::uint32_t address) {
  return static_cast<Item*>(__cvta_shared_to_generic(address));
}

/// `items[byte_of(word, index)]`, in shared memory. One instruction finds it.
template <typename Item>
__device__ __forceinline__ Item& item_for_byte(Item* items, std::uint32_t word, int index) {
  constexpr std::uint32_t kBytes = sizeof(Item);
  return *at_shared_address<Item>(__dp4a(word, kBytes << 8 * index, shared_address(items)));
}

/// Four taps of type `Tap`, signed or unsigned bytes, as one operand of dp4a or dp2a.
template <typename Tap>
struct PackedTaps {
  std::uint32_t word = 0;

  void set(int index, int tap) { word |= (static_cast<std::uint32_t>(tap) & 0xff) << (8 * index); }

  /// `sum` plus the dot product with four unsigned bytes.
  __device__ __forceinline__ int dot4(std::uint32_t bytes, int sum) const {
    if constexpr (std::is_signed_v<Tap>) {  // NOLINT(bugprone-branch-clone): the asm differs
      asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(word));
    } else {
      asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(word));
    }
    return sum;
  }

  /// `sum` plus the dot product of the first two taps with two unsigned 16-bit values.
  __device__ __forceinline__ int dot2(std::uint32_t halves, int sum) const {
    if constexpr (std::is_signed_v<Tap>) {  // NOLINT(bugprone-branch-clone): the asm differs
      asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(word));
    } else {
      asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(word));
    }
    return sum;
  }
};

/// `round_to_byte` of four values, packed. The conversion and the packing are one instruction.
__device__ __forceinline__ std::uint32_t round_to_bytes(float a, float b, float c, float d) {
  return saturate_to_word(__float2int_rn(a), __float2int_rn(b), __float2int_rn(c),
                          __float2int_rn(d));
}

__device__ __forceinline__ std::uint32_t without_first_byte(std::uint32_t word) {
  return word >> 8;
}

__device__ __forceinline__ uint4 without_first_byte(const uint4& chunk) {
  return {__funnelshift_r(chunk.x, chunk.y, 8), __funnelshift_r(chunk.y, chunk.z, 8),
          __funnelshift_r(chunk.z, chunk.w, 8), chunk.w >> 8};
}

/// Calls `visit(index, byte)` for the first `count` bytes of a word or a chunk.
template <typename Unit, typename Visit>
__device__ __forceinline__ void for_each_byte(Unit bytes, int count, const Visit& visit) {
#pragma unroll 1
  for (int i = 0; i < count; ++i, bytes = without_first_byte(bytes)) {
    if constexpr (std::is_integral_v<Unit>) {
      visit(i, static_cast<std::uint8_t>(bytes));
    } else {
      visit(i, static_cast<std::uint8_t>(bytes.x));
    }
  }
}

}  // namespace edgepipe::kernels::cuda
