#pragma once

#include <cstdint>

#include "base/plane.hpp"
#include "kernels/stream.hpp"

/// Finds where blocks of a picture were in the one before: first at a quarter of its size, and then
/// near that place.
namespace edgepipe::kernels {

/// How well one block fits each place of a square, row by row. A cost is the sum of squared
/// differences, less what a change of brightness explains.
template <int Reach>
struct BlockCosts {
  static constexpr int kReach = Reach;
  static constexpr int kSide = 2 * Reach + 1;
  static constexpr std::int32_t kOutside = INT32_MAX;

  std::int32_t x, y;  ///< From the block to the middle of the square.
  std::int32_t costs[kSide * kSide];
};

using CoarseCosts = BlockCosts<12>;
using FineCosts = BlockCosts<3>;

struct BlockGrid {
  static constexpr int kColumns = 14;
  static constexpr int kRows = 10;
  static constexpr int kBlocks = kColumns * kRows;
  static constexpr int kCoarser = 4;
  static constexpr int kLeastSide = 32;  ///< Of the coarse picture.

  /// In the coarse picture, from its corner. Each lies between two pixels.
  static EDGEPIPE_HOST_DEVICE int centre_x(int block, int width) {
    return centre(block % kColumns, kColumns, width);
  }

  static EDGEPIPE_HOST_DEVICE int centre_y(int block, int height) {
    return centre(block / kColumns, kRows, height);
  }

 private:
  static EDGEPIPE_HOST_DEVICE int centre(int index, int count, int size) {
    return 8 + (2 * index + 1) * (size - 16) / (2 * count);
  }
};

struct Pyramid {
  ConstPlane fine;
  ConstPlane coarse;
};

/// Each of the two has a row of its kind of costs for each block.
void match_blocks(const Stream& stream, const Pyramid& now, const Pyramid& before,
                  const Plane& coarse_costs, const Plane& fine_costs);

}  // namespace edgepipe::kernels
