#pragma once

#include "kernels/tones/clahe_patches.hpp"

namespace edgepipe::kernels::cpu {

void clahe_tables(const ConstPlane& source, const ClaheGrid& grid, const Plane& tables);

void blend_tables(const BlendTables& blend);

}  // namespace edgepipe::kernels::cpu
