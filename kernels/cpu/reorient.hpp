#pragma once

#include "kernels/reorient.hpp"

namespace edgepipe::kernels::cpu {

void reorient(const ConstPlane& source, const Plane& target, Orientation orientation);

}  // namespace edgepipe::kernels::cpu
