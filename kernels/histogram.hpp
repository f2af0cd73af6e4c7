#pragma once

#include <cstdint>

#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

inline constexpr int kLevels = 256;

struct Histogram {
  std::uint32_t bins[kLevels];
};

/// Counts the samples of each value, replacing what `counts` held.
void histogram(const Stream& stream, const ConstPlane& source, Histogram* counts);

namespace cuda {
decltype(kernels::histogram) histogram;
}

}  // namespace edgepipe::kernels
