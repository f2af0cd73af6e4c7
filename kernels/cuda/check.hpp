#pragma once

#include <string>

#include <cuda_runtime_api.h>

#include "base/error.hpp"
#include "base/health.hpp"

namespace edgepipe::kernels::cuda {

/// Whether every later call of the process fails too.
inline bool is_sticky(cudaError_t status) {
  switch (status) {
    case cudaErrorECCUncorrectable:
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorExternalDevice:
    case cudaErrorUnknown: return true;
    default: return false;
  }
}

/// Throws if a CUDA call failed. `action` completes "the GPU failed to ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed for it.
  const std::string cause =
      std::string("the GPU failed to ") + action + ": " + cudaGetErrorString(status);
  if (is_sticky(status)) health::declare_fatal(cause);
  throw Error(cause);
}

inline void check_launch() { check(cudaGetLastError(), "launch a kernel"); }

}  // namespace edgepipe::kernels::cuda
