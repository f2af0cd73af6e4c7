#include <cub/device/device_histogram.cuh>

#include "base/text.hpp"
#include "kernels/cuda/check.hpp"
#include "kernels/filters/cuda/small_bilateral.cuh"
#include "kernels/tones/histogram.hpp"
#include "tests/bench/operations.hpp"

namespace edgepipe::bench {
namespace {

using kernels::cuda::check;

__global__ void copy_chunks(const uint4* from, uint4* to, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i];
}

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

}  // namespace

void copy_kernel(const Launch& launch) {
  constexpr int kThreads = 256;
  const int count = static_cast<int>(launch.in[0].samples() / sizeof(uint4));
  copy_chunks<<<divide_up(count, kThreads), kThreads, 0, launch.stream.cuda>>>(
      launch.in_as<uint4>(0), launch.out_as<uint4>(0), count);
  kernels::cuda::check_launch();
}

void square_bilateral(const kernels::Stream& stream, const kernels::PlaneJobs& jobs,
                      const kernels::Nearness& nearness, const kernels::Likeness* likeness) {
  launch_on_one_plane(stream, kernels::cuda::SmallBilateral<8, 1>(jobs.main, nearness, likeness));
}

void delay(const kernels::Stream& stream) { spin<<<1, 1, 0, stream.cuda>>>(1'000'000); }

void add_cub_peers(std::vector<Operation>& operations, const Rig& rig) {
  Operation& histogram = *find_named(operations, "histogram");
  const auto count = [samples = static_cast<int>(histogram.reads[0].samples())](
                         void* scratch, std::size_t bytes, const std::uint8_t* in, unsigned* out,
                         cudaStream_t stream) {
    check(cub::DeviceHistogram::HistogramEven(scratch, bytes, in, out, kernels::kLevels + 1, 0,
                                              kernels::kLevels, samples, stream),
          "run CUB");
    return bytes;
  };
  const std::size_t bytes = count(nullptr, 0, nullptr, nullptr, rig.handle().cuda);
  const Memory scratch = rig.device().allocate(bytes, MemoryKind::device);
  const auto run = [=](const Launch& launch) {
    count(scratch.get(), bytes, launch.in[0].data, launch.out_as<unsigned>(0), launch.stream.cuda);
  };
  histogram.peers.push_back({"CUB", run, 0});
}

}  // namespace edgepipe::bench
