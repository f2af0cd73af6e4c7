#pragma once

#include <string>

#include <cuda_runtime_api.h>

#include "base/error.hpp"

namespace edgepipe::kernels::cuda {

/// Throws if a CUDA call failed. `action` completes "the GPU failed to ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed for it.
  throw Error(std::string("the GPU failed to ") + action + ": " + cudaGetErrorString(status));
}

inline void check_launch() { check(cudaGetLastError(), "launch a kernel"); }

}  // namespace edgepipe::kernels::cuda
