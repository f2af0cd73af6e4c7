#pragma once

#include "kernels/filters/convolve.hpp"

namespace edgepipe::kernels::cpu {

/// OpenCV's filter2D is not used: whether it fuses multiply-adds, or takes a DFT, depends on the
/// CPU.
void convolve(const ConstPlane& source, const Plane& target, const Convolution& convolution);

}  // namespace edgepipe::kernels::cpu
