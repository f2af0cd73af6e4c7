#pragma once

#include "kernels/geometry/remap.hpp"

namespace edgepipe::kernels::cpu {

void remap(const ConstPlane& source, const Plane& target, const Mapping<const MeshNode*>& mapping);

void warp(const ConstPlane& source, const Plane& target, const Mapping<Homography>& mapping);

}  // namespace edgepipe::kernels::cpu
