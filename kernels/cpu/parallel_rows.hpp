#pragma once

#include <functional>

namespace edgepipe::kernels::cpu {

inline constexpr int kStripRows = 64;

/// Splits the rows into strips and calls `strip(begin, end)` for each, on all cores.
void parallel_rows(int rows, const std::function<void(int, int)>& strip,
                   int strip_rows = kStripRows);

}  // namespace edgepipe::kernels::cpu
