#pragma once

#include "kernels/geometry/resize.hpp"

namespace edgepipe::kernels::cpu {

void resize_bilinear(const ConstPlane& source, const Plane& target, const BilinearTap* taps);

}  // namespace edgepipe::kernels::cpu
