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

  /// If given, nothing runs, and it is raised by the kernels, copies and fills that a GPU would
  /// get.
  int* launches = nullptr;

  bool on_gpu() const { return cuda != nullptr || launches != nullptr; }

  /// The one way to a GPU. Returns false, doing nothing, if the work is the CPU's.
  template <typename Queue>
  bool launch(const Queue& queue, int count = 1) const {
    if (launches != nullptr) {
      *launches += count;
    } else if constexpr (kCudaBuilt) {
      if (cuda != nullptr) queue();
    }
    return on_gpu();
  }
};

}  // namespace edgepipe::kernels
