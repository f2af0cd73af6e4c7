#pragma once

#include "base/plane.hpp"

namespace edgepipe::kernels::cpu {

void resize_area(const ConstPlane& source, const Plane& target);

}  // namespace edgepipe::kernels::cpu
