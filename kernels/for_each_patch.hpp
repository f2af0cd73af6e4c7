#pragma once

#include "base/plane.hpp"
#include "kernels/cpu/parallel_rows.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

namespace cuda {
/// Defined in cuda/for_each_patch.cuh, and instantiated by the operation's .cu file.
template <typename Operation>
void for_each_patch(const Stream& stream, const PlaneShape& area, const Operation& operation);
}  // namespace cuda

/// Runs one definition of an operation on either back end: calls `operation(x, y)` at the top left
/// corner of each patch of `Operation::kWidth` by `Operation::kHeight` pixels that covers `area`.
template <typename Operation>
void for_each_patch(const Stream& stream, const PlaneShape& area, const Operation& operation) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::for_each_patch(stream, area, operation);
  }
  cpu::parallel_rows(divide_up(area.height, Operation::kHeight), [&](int begin, int end) {
    // The compiler knows that pixel stores leave a local copy alone, and so can vectorise.
    const Operation local = operation;
    for (int row = begin; row < end; ++row) {
      for (int x = 0; x < area.width; x += Operation::kWidth) local(x, row * Operation::kHeight);
    }
  });
}

}  // namespace edgepipe::kernels
