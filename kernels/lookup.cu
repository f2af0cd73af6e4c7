#include "kernels/cuda/check.hpp"
#include "kernels/cuda/words.cuh"
#include "kernels/lookup.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kColumns = 16;
constexpr int kThreadRows = kLevels / kColumns;  // One thread for each entry of the table.
constexpr int kRowsPerThread = 4;

__global__ __launch_bounds__(kLevels) void lookup_kernel(ConstPlane source, Plane target,
                                                         const LookupTable* table) {
  __shared__ std::uint8_t values[kLevels];
  const unsigned thread = threadIdx.y * kColumns + threadIdx.x;
  values[thread] = table->values[thread];
  __syncthreads();

  const int x = static_cast<int>(blockIdx.x * kColumns + threadIdx.x) * kChunkBytes;
  const int y = static_cast<int>(blockIdx.y * kThreadRows + threadIdx.y) * kRowsPerThread;
  if (x >= source.width || y >= source.height) return;
  Run<kChunkBytes> runs[kRowsPerThread];
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) {
    runs[row] = Run<kChunkBytes>::load(source, x, y + row);
  }
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) {
#pragma unroll
    for (std::uint8_t& sample : runs[row].bytes) sample = values[sample];
    runs[row].store(target, x, y + row);
  }
}

}  // namespace

void lookup(const Stream& stream, const ConstPlane& source, const Plane& target,
            const LookupTable* table) {
  const dim3 grid(divide_up(source.width, kColumns * kChunkBytes),
                  divide_up(source.height, kThreadRows * kRowsPerThread));
  lookup_kernel<<<grid, dim3(kColumns, kThreadRows), 0, stream.cuda>>>(source, target, table);
  check_launch();
}

}  // namespace edgepipe::kernels::cuda
