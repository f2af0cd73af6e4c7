#pragma once

#include <functional>

namespace edgepipe::kernels::cpu {

/// Splits the rows into strips and calls `strip(begin, end)` for each, on all cores.
void parallel_rows(int rows, const std::function<void(int, int)>& strip);

}  // namespace edgepipe::kernels::cpu
