#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/cuda/tile.cuh"
#include "kernels/cuda/words.cuh"

/// Parts for `Stencil` filters whose taps each fit a byte.
namespace edgepipe::kernels::cuda {

/// One row of taps, applied four to an instruction.
template <int Size, typename Tap>
class RowTaps {
 public:
  RowTaps() = default;

  /// Fewer than `Size` taps are centred.
  template <typename Number>
  RowTaps(const Number* taps, int count) {
    for (int i = 0; i < count; ++i) {
      const int at = i + (Size - count) / 2;
      groups_[at / 4].set(at % 4, static_cast<int>(taps[i]));
    }
  }

  template <typename Row>
  __device__ __forceinline__ int apply(const Row& row, int output, int sum) const {
#pragma unroll
    for (int i = 0; i < kGroups; ++i) sum = groups_[i].dot4(row.four(output, 4 * i), sum);
    return sum;
  }

 private:
  static constexpr int kGroups = divide_up(Size, 4);
  PackedTaps<Tap> groups_[kGroups];
};

/// A row or column of taps, applied two to an instruction to values of 16 bits.
template <int Size, typename Tap>
class PairedTaps {
 public:
  /// Fewer than `Size` taps are centred.
  template <typename Number>
  explicit PairedTaps(const std::vector<Number>& taps) {
    const int count = static_cast<int>(taps.size());
    for (int i = 0; i < count; ++i) {
      const int at = i + (Size - count) / 2;
      pairs_[at + 1].set(0, static_cast<int>(taps[i]));
      pairs_[at].set(1, static_cast<int>(taps[i]));
    }
  }

  /// Adds the low half times `tap`, which may be -1, and the high half times the next.
  __device__ __forceinline__ int apply(std::uint32_t halves, int tap, int sum) const {
    return pairs_[tap + 1].dot2(halves, sum);
  }

 private:
  PackedTaps<Tap> pairs_[Size + 1];
};

/// A separable filter, less its `finish`. The horizontal sums of two rows share a word, so that
/// dp2a applies two vertical taps at once. They must fit 16 bits: the magnitudes of the row taps
/// may add up to 257.
template <int Size, typename Tap>
class SeparableBytes {
 public:
  static constexpr int kSize = Size;
  static constexpr bool kUnrolled = Size <= 7;
  static constexpr int kPatchRows = std::clamp(13 - Size, 4, 8);  // For 128 registers.
  static constexpr int kStep = 2;
  using Sum = int;

  struct RowPair {
    std::uint32_t sums[kChunkBytes];
  };

  template <typename Number>
  SeparableBytes(const std::vector<Number>& row, const std::vector<Number>& column, int start)
      : row_(row.data(), static_cast<int>(row.size())), column_(column), start_(start) {
    for (const Number tap : row) bias_ -= tap < 0 ? 255 * static_cast<int>(tap) : 0;
    for (const Number tap : column) start_ -= bias_ * static_cast<int>(tap);
  }

  __device__ __forceinline__ Sum start() const { return start_; }

  template <typename Tile>
  __device__ __forceinline__ RowPair read(const Tile& tile, int y) const {
    const auto upper = tile.row(y);
    const auto lower = tile.row(y + 1);
    const int bias = std::is_signed_v<Tap> ? bias_ : 0;
    RowPair pair;
#pragma unroll
    for (int i = 0; i < kChunkBytes; ++i) {
      pair.sums[i] = __byte_perm(row_.apply(upper, i, bias), row_.apply(lower, i, bias), 0x5410);
    }
    return pair;
  }

  __device__ __forceinline__ Sum add(const RowPair& pair, int tap_row, int output, Sum sum) const {
    return column_.apply(pair.sums[output], tap_row, sum);
  }

 private:
  RowTaps<Size, Tap> row_;
  PairedTaps<Size, Tap> column_;
  int bias_ = 0;  ///< Keeps horizontal sums from going negative.
  int start_;
};

}  // namespace edgepipe::kernels::cuda
