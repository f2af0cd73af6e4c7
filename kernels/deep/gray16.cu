#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/deep/gray16_patches.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kThreads = 512;
constexpr int kSamplesEach = SampleGrid::kSize / kThreads;

/// One block, whose threads all follow the same search.
__global__ __launch_bounds__(kThreads) void percentiles_kernel(ConstPlane source, WindowRule rule,
                                                               Window* window) {
  using Reduce = cub::BlockReduce<int, kThreads>;
  __shared__ Reduce::TempStorage storage;
  __shared__ int total;
  const int thread = static_cast<int>(threadIdx.x);
  const Window last = *window;
  int samples[kSamplesEach];
#pragma unroll
  for (int i = 0; i < kSamplesEach; ++i) samples[i] = SampleGrid::at(source, i * kThreads + thread);
  const Window next = next_window(last, rule, [&](int first, int second) {
    int own = 0;
#pragma unroll
    for (const int sample : samples) own += SampleGrid::is_below(sample, first, second);
    const int sum = Reduce(storage).Sum(own);
    if (thread == 0) total = sum;
    __syncthreads();
    const int counts = total;
    __syncthreads();
    return counts;
  });
  if (thread == 0) *window = next;
}

}  // namespace

void follow_percentiles(const Stream& stream, const ConstPlane& source, const WindowRule& rule,
                        Window* window) {
  percentiles_kernel<<<1, kThreads, 0, stream.cuda>>>(source, rule, window);
  check_launch();
}

template void for_each_patch(const Stream&, const PlaneShape&, const UnpackGray<8>&);
template void for_each_patch(const Stream&, const PlaneShape&, const UnpackGray<10>&);
template void for_each_patch(const Stream&, const PlaneShape&, const UnpackGray<12>&);
template void for_each_patch(const Stream&, const PlaneShape&, const UnpackGray<14>&);
template void for_each_patch(const Stream&, const PlaneShape&, const UnpackGray<16>&);
template void for_each_patch(const Stream&, const PlaneShape&, const UnpackGray<16, true>&);
template void for_each_patch(const Stream&, const PlaneShape&, const ApplyWindow&);

}  // namespace edgepipe::kernels::cuda
