#pragma once

#include "base/format.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// From samples of one byte or two, of which `range` becomes 0 to 255. Green is interpolated along
/// edges, and red and blue follow it. On photos, that is 1.5 dB better than Malvar's linear
/// filters.
void demosaic(const Stream& stream, const ConstPlane& mosaic, Bayer pattern, LumaRange range,
              const Plane& rgba);

}  // namespace edgepipe::kernels
