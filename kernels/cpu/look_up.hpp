#pragma once

#include "kernels/jobs.hpp"

namespace edgepipe::kernels::cpu {

/// The target may be the source.
void look_up(const ConstPlane& source, const LookupTable& table, const Plane& target);

}  // namespace edgepipe::kernels::cpu
