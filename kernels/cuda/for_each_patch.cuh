#pragma once

#include "kernels/cuda/check.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels::cuda {

template <typename Operation>
__global__ void patch_kernel(PlaneShape area, const __grid_constant__ Operation operation) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * Operation::kWidth;
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y) * Operation::kHeight;
  if (x < area.width && y < area.height) operation(x, y);
}

template <typename Operation>
void for_each_patch(const Stream& stream, const PlaneShape& area, const Operation& operation) {
  constexpr int kColumns = 32;
  constexpr int kRows = 8;
  const dim3 grid(divide_up(area.width, kColumns * Operation::kWidth),
                  divide_up(area.height, kRows * Operation::kHeight));
  patch_kernel<<<grid, dim3(kColumns, kRows), 0, stream.cuda>>>(area, operation);
  check_launch();
}

}  // namespace edgepipe::kernels::cuda
