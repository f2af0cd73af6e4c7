#pragma once

#include <cuda.h>

namespace edgepipe {

/// How many of the GPU's NVDEC engines decode H.264. 0 without `libnvcuvid`, as on JetPack 6.
int count_nvdec_engines(CUcontext context);

}  // namespace edgepipe
