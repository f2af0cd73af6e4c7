#include "kernels/tones/histogram.hpp"

#include "kernels/cpu/for_each_job.hpp"

namespace edgepipe::kernels {

void clear_counts(const Stream& stream, Histogram* counts) {
  if (stream.launch([&] { cuda::clear_counts(stream, counts); })) return;
  *counts = {};
}

void histogram(const Stream& stream, const ConstPlane& source, Histogram* counts) {
  clear_counts(stream, counts);
  if (stream.launch([&] { cuda::add_counts(stream, source, counts); })) return;
  cpu::finish_job({source, {}, {.counts = counts}});
}

}  // namespace edgepipe::kernels
