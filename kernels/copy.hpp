#pragma once

#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// On a GPU stream, either plane may be in pinned host memory; the copy engines do the work.
void copy(const Stream& stream, const ConstPlane& source, const Plane& target);

namespace cuda {
decltype(kernels::copy) copy;
}  // namespace cuda

}  // namespace edgepipe::kernels
