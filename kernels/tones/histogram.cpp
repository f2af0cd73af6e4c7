#include "kernels/tones/histogram.hpp"

#include "kernels/cpu/for_each_job.hpp"

namespace edgepipe::kernels {

void clear_counts(const Stream& stream, Histogram* counts) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::clear_counts(stream, counts);
  }
  *counts = {};
}

void histogram(const Stream& stream, const ConstPlane& source, Histogram* counts) {
  clear_counts(stream, counts);
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::add_counts(stream, source, counts);
  }
  cpu::finish_job({source, {}, {.counts = counts}});
}

}  // namespace edgepipe::kernels
