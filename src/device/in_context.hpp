#pragma once

#include <cuda.h>

#include "device/cuda_driver.hpp"

namespace edgepipe {

/// Makes a context current for a scope. Memory is allocated and freed on GStreamer's threads too,
/// where a hardware decoder may have made its own context current, one that it will destroy.
class InContext {
 public:
  explicit InContext(CUcontext context) { EDGEPIPE_DRIVER(cuCtxPushCurrent)(context); }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

  ~InContext() {
    CUcontext popped = nullptr;
    pop_(&popped);
  }

 private:
  decltype(&cuCtxPopCurrent) pop_ = EDGEPIPE_DRIVER(cuCtxPopCurrent);
};

}  // namespace edgepipe
