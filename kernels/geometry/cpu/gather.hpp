#pragma once

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "kernels/cpu/vectorised.hpp"

namespace edgepipe::kernels::cpu {

using ByteVector [[gnu::vector_size(16)]] = std::uint8_t;

/// The baseline of x86-64 has no instruction for `shuffled`.
inline bool shuffles_bytes() {
#ifdef __x86_64__
  return has_avx2();
#else
  return true;
#endif
}

inline ByteVector shuffled(const std::uint8_t* from, ByteVector order) {
  ByteVector bytes;
  std::memcpy(&bytes, from, sizeof bytes);
#ifdef __clang__
  return __builtin_shufflevector(bytes, order);
#else
  return __builtin_shuffle(bytes, order);
#endif
}

/// Copies pieces of `Bytes` from a row, and puts them side by side. As long as they lie close
/// together, one shuffle fetches a whole vector of them.
template <int Bytes>
class Gather {
 public:
  Gather() = default;

  /// `starts` are in bytes, from left to right.
  Gather(std::vector<int> starts, int row_bytes) : starts_(std::move(starts)) {
    if (kPieces == 1 || !shuffles_bytes()) return;
    for (std::size_t first = 0; first + kPieces <= starts_.size(); first += kPieces) {
      const int* at = &starts_[first];
      if (at[kPieces - 1] + Bytes > at[0] + kVector || at[0] + kVector > row_bytes) break;
      ByteVector order{};
      for (int i = 0; i < kVector; ++i)
        order[i] = static_cast<std::uint8_t>(at[i / Bytes] - at[0] + i % Bytes);
      orders_.push_back(order);
    }
  }

  void copy(const void* row, void* __restrict pieces) const {
    const auto* from = static_cast<const std::uint8_t*>(row);
    auto* to = static_cast<std::uint8_t*>(pieces);
    const int* start = starts_.data();
    const int* end = start + starts_.size();
#pragma GCC unroll 4
    for (const ByteVector& order : orders_) {
      const ByteVector bytes = shuffled(from + *start, order);
      std::memcpy(to, &bytes, kVector);
      start += kPieces;
      to += kVector;
    }
#pragma GCC unroll 8
    for (; start != end; ++start, to += Bytes) std::memcpy(to, from + *start, Bytes);
  }

 private:
  static constexpr int kVector = sizeof(ByteVector);
  static constexpr int kPieces = kVector / Bytes;

  std::vector<int> starts_;
  std::vector<ByteVector> orders_;
};

}  // namespace edgepipe::kernels::cpu
