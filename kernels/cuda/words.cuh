#pragma once

#include <cstdint>
#include <type_traits>

#include "base/plane.hpp"
#include "kernels/pixel.hpp"
#include "kernels/run.hpp"

/// Arithmetic on bytes packed into 32-bit words.
namespace edgepipe::kernels::cuda {

/// The widest load or store.
inline constexpr int kChunkBytes = sizeof(uint4);

inline constexpr int kLanes = 32;

__device__ __forceinline__ int thread_in_block() {
  return static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x);
}

/// Whether every row starts on a multiple of `bytes`.
EDGEPIPE_HOST_DEVICE bool is_aligned(const ConstPlane& plane, unsigned bytes = kChunkBytes) {
  return (reinterpret_cast<std::uintptr_t>(plane.data) | plane.stride) % bytes == 0;
}

__device__ __forceinline__ std::uint32_t byte_of(std::uint32_t word, int index) {
  return __byte_perm(word, 0, 0x4440 | index);
}

/// The same byte of four words.
template <int Index>
__device__ __forceinline__ std::uint32_t bytes_at(std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                                  std::uint32_t d) {
  return channel_of(PackedRun<4, 4>{{a, b, c, d}}, Index);
}

/// For a whole warp: the sum of `value` over this lane and those before it.
template <typename Number>
__device__ __forceinline__ Number sum_up_to_lane(Number value) {
#pragma unroll
  for (unsigned distance = 1; distance < kLanes; distance *= 2) {
    const Number before = __shfl_up_sync(~0U, value, distance);
    if (threadIdx.x >= distance) value += before;
  }
  return value;
}

/// Shared memory has addresses of 32 bits, which can be worked out like any other number.
__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

template <typename Item>
__device__ __forceinline__ Item* at_shared_address(std::uint32_t address) {
  return static_cast<Item*>(__cvta_shared_to_generic(address));
}

/// `items[Step * byte_of(word, index)]`, in shared memory. One instruction finds it.
template <int Step = 1, typename Item>
__device__ __forceinline__ Item& item_for_byte(Item* items, std::uint32_t word, int index) {
  constexpr std::uint32_t kBytes = Step * sizeof(Item);
  return *at_shared_address<Item>(__dp4a(word, kBytes << 8 * index, shared_address(items)));
}

__device__ __forceinline__ std::uint32_t without_first_byte(std::uint32_t word) {
  return word >> 8;
}

__device__ __forceinline__ uint2 without_first_byte(const uint2& words) {
  return {__funnelshift_r(words.x, words.y, 8), words.y >> 8};
}

__device__ __forceinline__ uint4 without_first_byte(const uint4& chunk) {
  return {__funnelshift_r(chunk.x, chunk.y, 8), __funnelshift_r(chunk.y, chunk.z, 8),
          __funnelshift_r(chunk.z, chunk.w, 8), chunk.w >> 8};
}

/// Calls `visit(index, byte)` for the first `count` bytes of one, two or four words.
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
