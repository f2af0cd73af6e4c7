#pragma once

#include <fmt/core.h>
#include <nppi.h>

#include "kernels/cuda/check.hpp"
#include "tests/bench/rig.hpp"

namespace edgepipe::bench {

inline NppStreamContext npp_context(const Rig& rig) {
  cudaDeviceProp gpu{};
  kernels::cuda::check(cudaGetDeviceProperties(&gpu, 0), "describe itself");
  return {rig.handle().cuda,
          0,
          rig.handle().multiprocessors,
          gpu.maxThreadsPerMultiProcessor,
          gpu.maxThreadsPerBlock,
          gpu.sharedMemPerBlock,
          gpu.major,
          gpu.minor,
          cudaStreamNonBlocking,
          0};
}

inline void check_npp(NppStatus status) {
  if (status < NPP_SUCCESS)
    throw Error(fmt::format("NPP failed with status {}", static_cast<int>(status)));
}

}  // namespace edgepipe::bench
