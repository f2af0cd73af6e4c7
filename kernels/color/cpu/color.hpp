#pragma once

#include "kernels/color/color.hpp"

namespace edgepipe::kernels::cpu {

/// Luma below `black` counts as black.
void nv12_to_rgb(const Nv12<ConstPlane>& source, const Plane& rgb, const ColorTransform& transform,
                 int black);

void rgb_to_nv12(const ConstPlane& rgb, const Nv12<Plane>& target, const ColorTransform& transform);

void interleave_chroma(const ConstPlane& u, const ConstPlane& v, const Plane& chroma);

void split_chroma(const ConstPlane& chroma, const Plane& u, const Plane& v);

void change_channels(const ConstPlane& source, const Plane& target);

void swap_red_and_blue(const ConstPlane& source, const Plane& target);

}  // namespace edgepipe::kernels::cpu
