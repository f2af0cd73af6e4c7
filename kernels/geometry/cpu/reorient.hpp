#pragma once

#include "kernels/geometry/reorient.hpp"

namespace edgepipe::kernels::cpu {

void reorient(const ConstPlane& source, const Plane& target, Orientation orientation);

}  // namespace edgepipe::kernels::cpu
