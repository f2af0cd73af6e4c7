#pragma once

struct CUstream_st;

/// Every function in this namespace gives the same bytes on either kind of stream. All pointers
/// must be readable where the stream runs, and inputs and outputs must not overlap.
namespace edgepipe::kernels {

inline constexpr bool kCudaBuilt = EDGEPIPE_WITH_CUDA;

/// Where a kernel runs: queued on a CUDA stream, or, without one, at once on the CPU.
struct Stream {
  CUstream_st* cuda = nullptr;
  int multiprocessors = 0;  ///< How many SMs the stream can fill.

  bool on_gpu() const { return cuda != nullptr; }
};

}  // namespace edgepipe::kernels
