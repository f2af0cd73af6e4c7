#pragma once

#include "kernels/filters/morphology.hpp"

namespace edgepipe::kernels::cpu {

/// No row of the element reaches further than one that is nearer to its centre.
void extreme(const ConstPlane& source, const Plane& target, const Element& element, Extreme wanted);

}  // namespace edgepipe::kernels::cpu
