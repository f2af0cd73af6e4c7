#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/cuda/words.cuh"

/// Exact products of byte matrices, on the tensor cores. A row of taps is a band in such a matrix.
namespace edgepipe::kernels::cuda {

/// A lane's place in its warp, which decides what it holds of each matrix.
struct Lane {
  int index = thread_in_block() % kLanes;
  int group = index / 4;
  int member = index % 4;
};

/// 16 rows by 32 columns. Words 0 and 2 are of row `group`, and words 1 and 3 of the row 8 below.
/// The first two start at column `4 * member`, and the others 16 further on.
template <typename Byte>
struct LeftMatrix {
  std::uint32_t words[4];
};

/// 32 rows by 8 columns. The words go down column `group`, from row `4 * member` and 16 further on.
template <typename Byte>
struct RightMatrix {
  std::uint32_t words[2];
};

/// 16 rows by 8 columns: `2 * member` and the next of row `group`, and then of the row 8 below.
struct Products {
  int sums[4];

  static __device__ __forceinline__ Products all(int sum) { return {{sum, sum, sum, sum}}; }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the types are pasted into the instruction
#if __CUDA_ARCH__ >= 800
#define EDGEPIPE_MULTIPLY(types)                                                        \
  asm("mma.sync.aligned.m16n8k32.row.col.s32." types                                    \
      ".s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"            \
      : "+r"(to.sums[0]), "+r"(to.sums[1]), "+r"(to.sums[2]), "+r"(to.sums[3])          \
      : "r"(left.words[0]), "r"(left.words[1]), "r"(left.words[2]), "r"(left.words[3]), \
        "r"(right.words[0]), "r"(right.words[1]))
#else  // Turing takes a quarter at a time.
#define EDGEPIPE_MULTIPLY(types)                                                           \
  for (int i = 0; i < 4; ++i)                                                              \
  asm("mma.sync.aligned.m8n8k16.row.col.s32." types ".s32 {%0, %1}, {%2}, {%3}, {%0, %1};" \
      : "+r"(to.sums[i % 2 * 2]), "+r"(to.sums[i % 2 * 2 + 1])                             \
      : "r"(left.words[i]), "r"(right.words[i / 2]))
#endif
// NOLINTEND(bugprone-macro-parentheses)

/// For the whole warp. One of the two at most is signed.
template <typename Left, typename Right>
__device__ __forceinline__ void add_product([[maybe_unused]] const LeftMatrix<Left>& left,
                                            [[maybe_unused]] const RightMatrix<Right>& right,
                                            Products& to) {
  if constexpr (std::is_signed_v<Left>) {  // NOLINT(bugprone-branch-clone): the asm differs
    EDGEPIPE_MULTIPLY("s8.u8");
  } else if constexpr (std::is_signed_v<Right>) {
    EDGEPIPE_MULTIPLY("u8.s8");
  } else {
    EDGEPIPE_MULTIPLY("u8.u8");
  }
}

#undef EDGEPIPE_MULTIPLY

/// Rows of taps with zeros on both sides, from which the lanes cut their words of a band.
template <int Rows, int Size>
struct TapRows {
  static constexpr int kWords = Size / 4 + 3;

  /// Fewer than `Size` taps are centred.
  template <typename Number>
  void set(int row, const Number* taps, int count) {
    std::transform(taps, taps + count,
                   reinterpret_cast<std::uint8_t*>(words[row] + 1) + (Size - count) / 2,
                   [](Number tap) { return static_cast<std::uint8_t>(static_cast<int>(tap)); });
  }

  /// For the whole block, before it synchronises. Lanes that read different words of a kernel's
  /// arguments would have to take turns.
  template <int Threads>
  __device__ __forceinline__ void copy_to(TapRows& shared) const {
#pragma unroll
    for (int first = 0; first < Rows * kWords; first += Threads) {
      const int i = first + thread_in_block();
      if (i < Rows * kWords) shared.words[i / kWords][i % kWords] = words[i / kWords][i % kWords];
    }
  }

  /// Tap `first` and the next three, wherever they lie.
  __device__ __forceinline__ std::uint32_t four(int row, int first) const {
    const unsigned at = clamp(first, -4, Size) + 4;
    return __funnelshift_r(words[row][at / 4], words[row][at / 4 + 1], 8 * at);
  }

  std::uint32_t words[Rows][kWords];
};

}  // namespace edgepipe::kernels::cuda
