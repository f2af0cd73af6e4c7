#pragma once

#include "kernels/composition/paint.hpp"

namespace edgepipe::kernels::cpu {

void hide(const ConstPlane& source, const Plane& target, const Hiding& hiding);

}  // namespace edgepipe::kernels::cpu
