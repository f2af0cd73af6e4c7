#pragma once

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

void clear_counts(const Stream& stream, Histogram* counts);

/// Counts the samples of each value, replacing what `counts` held.
void histogram(const Stream& stream, const ConstPlane& source, Histogram* counts);

namespace cuda {
decltype(kernels::clear_counts) clear_counts;
decltype(kernels::histogram) add_counts;
}  // namespace cuda

}  // namespace edgepipe::kernels
