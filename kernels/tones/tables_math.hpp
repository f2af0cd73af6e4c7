#pragma once

#include <cstdint>

#include "base/format.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels {

/// The samples at or below some level.
struct Population {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;

  static EDGEPIPE_HOST_DEVICE Population at(int level, std::uint32_t count) {
    return {count, static_cast<std::uint64_t>(level) * count};
  }

  EDGEPIPE_HOST_DEVICE Population operator+(const Population& other) const {
    return {count + other.count, sum + other.sum};
  }
};

/// `darkest` counts the samples at the lowest level that occurs.
EDGEPIPE_HOST_DEVICE std::uint8_t equalized(int level, std::uint64_t at_or_below,
                                            std::uint64_t darkest, std::uint64_t total,
                                            LumaRange range) {
  if (darkest == total) return static_cast<std::uint8_t>(level);
  const float scale = static_cast<float>(range.span()) / static_cast<float>(total - darkest);
  const std::uint64_t brighter = at_or_below > darkest ? at_or_below - darkest : 0;
  return saturate(range.black + round_to_byte(static_cast<float>(brighter) * scale));
}

struct SmoothTables {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  ConstPlane fresh;
  float share;
  Plane remembered;  ///< One more than the entry, so that zero means that there is none yet.
  Plane tables;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    float& kept = reinterpret_cast<float*>(remembered.row(y))[x];
    const auto aim = static_cast<float>(fresh.row(y)[x] + 1);
    kept = kept == 0 ? aim : kept + (aim - kept) * share;
    tables.row(y)[x] = round_to_byte(kept - 1);
  }
};

/// A candidate threshold. Its between-class variance is kept as an exact fraction, so that
/// near-ties fall the same way everywhere.
class OtsuSplit {
 public:
  OtsuSplit() = default;

  EDGEPIPE_HOST_DEVICE OtsuSplit(int level, const Population& lower, const Population& all)
      : whole_(0), remainder_(0), denominator_(1), level_(level) {
    const std::uint64_t upper_count = all.count - lower.count;
    if (lower.count == 0 || upper_count == 0) return;
    const Wide gap = Wide{all.sum - lower.sum} * lower.count - Wide{lower.sum} * upper_count;
    denominator_ = lower.count * upper_count;
    whole_ = gap * gap / denominator_;
    remainder_ = static_cast<std::uint64_t>(gap * gap - whole_ * denominator_);
  }

  EDGEPIPE_HOST_DEVICE int level() const { return level_; }

  EDGEPIPE_HOST_DEVICE bool beats(const OtsuSplit& other) const {
    if (whole_ != other.whole_) return whole_ > other.whole_;
    const Wide ours = Wide{remainder_} * other.denominator_;
    const Wide theirs = Wide{other.remainder_} * denominator_;
    return ours != theirs ? ours > theirs : level_ < other.level_;
  }

 private:
  using Wide = __uint128_t;

  Wide whole_;
  std::uint64_t remainder_;
  std::uint64_t denominator_;
  int level_;
};

}  // namespace edgepipe::kernels
