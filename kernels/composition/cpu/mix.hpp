#pragma once

#include "kernels/composition/mix.hpp"

namespace edgepipe::kernels::cpu {

void mix(const ConstPlane& source, const Plane& target, const Mixing& mixing);

}  // namespace edgepipe::kernels::cpu
