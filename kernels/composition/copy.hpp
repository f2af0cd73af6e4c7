#pragma once

#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// On a GPU stream, either plane may be in pinned host memory; the copy engines do the work.
void copy(const Stream& stream, const ConstPlane& source, const Plane& target);

/// The same for a stage. On the CPU it takes all cores, which a source or an output should not.
void copy_in_strips(const Stream& stream, const ConstPlane& source, const Plane& target);

namespace cuda {
decltype(kernels::copy) copy;
}  // namespace cuda

}  // namespace edgepipe::kernels
