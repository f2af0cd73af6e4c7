#pragma once

#include <cuda.h>

#include "device/device.hpp"

namespace edgepipe {

/// As `Device::load_kernel`. The module is unloaded with the result's last copy.
LoadedKernel load_cuda_module(CUcontext context, const KernelImage& image);

}  // namespace edgepipe
