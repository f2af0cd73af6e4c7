#pragma once

#include "kernels/cuda/ordering.cuh"

/// Batcher's odd-even merge, on registers. The compiler drops what leads to no value that is read.
namespace edgepipe::kernels::cuda {

/// In rising order, in each half of the words by itself.
template <int Count>
struct Sorted {
  std::uint32_t values[Count > 0 ? Count : 1];

  /// Every `Step`th value, from `First` on.
  template <int First, int Step, int Taken = (Count - First + Step - 1) / Step>
  __device__ __forceinline__ Sorted<Taken> part() const {
    Sorted<Taken> taken{};
#pragma unroll
    for (int i = 0; i < Taken; ++i) taken.values[i] = values[First + i * Step];
    return taken;
  }
};

template <Pipe By, int A, int B>
__device__ __forceinline__ Sorted<A + B> merge(const Sorted<A>& a, const Sorted<B>& b) {
  Sorted<A + B> all{};
  if constexpr (A == 0) {
    all = b;
  } else if constexpr (B == 0) {
    all = a;
  } else if constexpr (A + B == 2) {
    put_in_order<By>(a.values[0], b.values[0], all.values);
  } else {
    constexpr int kOdd = A / 2 + B / 2;
    constexpr int kEven = A + B - kOdd;
    const Sorted<kEven> even = merge<By>(a.template part<0, 2>(), b.template part<0, 2>());
    const Sorted<kOdd> odd = merge<By>(a.template part<1, 2>(), b.template part<1, 2>());
    all.values[0] = even.values[0];
    if constexpr (kEven != kOdd + 1) {
      all.values[A + B - 1] = kEven == kOdd ? odd.values[kOdd - 1] : even.values[kEven - 1];
    }
#pragma unroll
    for (int i = 0; i < (A + B - 1) / 2; ++i) {
      put_in_order<By>(odd.values[i], even.values[i + 1], all.values + 2 * i + 1);
    }
  }
  return all;
}

/// The median of all the values of both, which are odd in number. `many` has more than `few`.
template <int Many, int Few>
__device__ __forceinline__ std::uint32_t median_of(const Sorted<Many>& many,
                                                   const Sorted<Few>& few) {
  constexpr int kRank = (Many + Few) / 2;
  std::uint32_t median = many.values[kRank];
#pragma unroll
  for (int i = 0; i < Few; ++i) {
    median = lower(median, higher(few.values[i], many.values[kRank - 1 - i]));
  }
  return median;
}

}  // namespace edgepipe::kernels::cuda
