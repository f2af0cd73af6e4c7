#pragma once

#include "kernels/filters/sobel.hpp"

namespace edgepipe::kernels::cpu {

void sobel(const ConstPlane& source, const Plane& target, const Sobel& edges);

}  // namespace edgepipe::kernels::cpu
