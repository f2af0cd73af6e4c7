#pragma once

#include "kernels/filters/bilateral.hpp"

namespace edgepipe::kernels::cpu {

/// OpenCV's own is not used: whether it fuses its multiply-adds depends on the CPU.
void bilateral(const ConstPlane& source, const Plane& target, const Nearness& nearness,
               const Likeness& likeness);

}  // namespace edgepipe::kernels::cpu
