#pragma once

#include <functional>

#include "base/plane.hpp"

namespace edgepipe::kernels::cpu {

inline constexpr int kStripRows = 64;

/// A strip's rows for work that costs little more than a copy. A smaller one would be done before
/// another core woke.
inline int rows_worth_copying(const PlaneShape& plane) {
  constexpr int kBytes = 256 << 10;
  return divide_up(kBytes, plane.row_samples());
}

/// Splits the rows into strips and calls `strip(begin, end)` for each, on all cores.
void parallel_rows(int rows, const std::function<void(int, int)>& strip,
                   int strip_rows = kStripRows);

}  // namespace edgepipe::kernels::cpu
