#pragma once

#include "base/format.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// By the filters of Malvar, He and Cutler (ICASSP 2004), from samples of one byte or two. `range`
/// becomes 0 to 255, and spans at least 64.
void demosaic(const Stream& stream, const ConstPlane& mosaic, Bayer pattern, LumaRange range,
              const Plane& rgba);

}  // namespace edgepipe::kernels
