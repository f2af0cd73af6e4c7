#pragma once

#include <cstdint>

#include "base/plane.hpp"
#include "kernels/histogram.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// What each sample value becomes.
struct LookupTable {
  std::uint8_t values[kLevels];
};

/// For planes of one channel.
void lookup(const Stream& stream, const ConstPlane& source, const Plane& target,
            const LookupTable* table);

namespace cuda {
decltype(kernels::lookup) lookup;
}

}  // namespace edgepipe::kernels
