#pragma once

#include "base/format.hpp"
#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// Keeps the earlier field, and makes the other's rows for the same moment: from that field as it
/// was just before and is just after, as far as nothing moves, and else from the rows around.
///
/// `previous` is the frame before, or zeros, and becomes this one. For any number of channels.
void deinterlace(const Stream& stream, const ConstPlane& source, const Plane& target,
                 FieldOrder order, const Plane& previous);

}  // namespace edgepipe::kernels
