#pragma once

#include "kernels/pixel.hpp"
#include "kernels/temporal/matching.hpp"

namespace edgepipe::kernels {

/// One cost: `x` is the place in the square, and `y` the block.
template <bool IsFine>
struct MatchCost {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;
  static constexpr int kBlockSide = IsFine ? 32 : 16;
  static constexpr int kScale = IsFine ? BlockGrid::kCoarser : 1;
  using Costs = std::conditional_t<IsFine, FineCosts, CoarseCosts>;

  ConstPlane now;
  ConstPlane before;
  Plane rows;

  EDGEPIPE_HOST_DEVICE void operator()(int place, int block) const {
    Costs& out = *reinterpret_cast<Costs*>(rows.row(block));
    const int left = kScale * BlockGrid::centre_x(block, now.width / kScale) - kBlockSide / 2;
    const int top = kScale * BlockGrid::centre_y(block, now.height / kScale) - kBlockSide / 2;
    const int x = left + (IsFine ? out.x : 0) + place % Costs::kSide - Costs::kReach;
    const int y = top + (IsFine ? out.y : 0) + place / Costs::kSide - Costs::kReach;
    if (x < 0 || y < 0 || x + kBlockSide > now.width || y + kBlockSide > now.height) {
      out.costs[place] = Costs::kOutside;
      return;
    }
    int sum = 0;
    int squares = 0;
    EDGEPIPE_NO_UNROLL
    for (int row = 0; row < kBlockSide; ++row) {
      const std::uint8_t* first = now.row(top + row) + left;
      const std::uint8_t* second = before.row(y + row) + x;
      for (int i = 0; i < kBlockSide; ++i) {
        const auto difference = static_cast<std::int16_t>(first[i] - second[i]);
        sum += difference;
        squares += difference * difference;
      }
    }
    out.costs[place] =
        squares - static_cast<int>(std::int64_t{sum} * sum / (kBlockSide * kBlockSide));
  }
};

/// Puts a block's fine square around its best coarse place. Of equals, that is the nearest.
struct CentreFineSearch {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  ConstPlane coarse_rows;
  Plane fine_rows;

  EDGEPIPE_HOST_DEVICE void operator()(int block, int /*y*/) const {
    constexpr int kSide = CoarseCosts::kSide;
    constexpr int kReach = CoarseCosts::kReach;
    const auto& coarse = *reinterpret_cast<const CoarseCosts*>(coarse_rows.row(block));
    std::int64_t best = INT64_MAX;
    for (int place = 0; place < kSide * kSide; ++place) {
      const int distance = absolute(place % kSide - kReach) + absolute(place / kSide - kReach);
      best = smaller(best, std::int64_t{coarse.costs[place]} << 16 | distance << 10 | place);
    }
    const auto place = static_cast<int>(best & 1023);
    auto& fine = *reinterpret_cast<FineCosts*>(fine_rows.row(block));
    fine.x = BlockGrid::kCoarser * (place % kSide - kReach);
    fine.y = BlockGrid::kCoarser * (place / kSide - kReach);
  }
};

}  // namespace edgepipe::kernels
