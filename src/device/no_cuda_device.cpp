#include "base/error.hpp"
#include "device/device.hpp"

namespace edgepipe {

std::unique_ptr<Device> open_cuda_device() {
  throw Error("this program was built without CUDA (install toolkit 12.0 or later and rebuild)");
}

}  // namespace edgepipe
