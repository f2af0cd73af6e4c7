#include "device/cuda_module.hpp"

#include "device/in_context.hpp"
#include "kernels/cuda/check.hpp"

namespace edgepipe {
namespace {

/// The runtime gives the driver's errors the same numbers.
void check_driver(CUresult status, const char* action) {
  kernels::cuda::check(static_cast<cudaError_t>(status), action);
}

}  // namespace

LoadedKernel load_cuda_module(CUcontext context, const KernelImage& image) {
  const InContext scope(context);
  CUmodule loaded = nullptr;
  check_driver(EDGEPIPE_DRIVER(cuModuleLoadData)(&loaded, image.code.data()), "load a kernel");
  const std::shared_ptr<CUmod_st> module(
      loaded, [context, unload = EDGEPIPE_DRIVER(cuModuleUnload)](CUmodule old) {
        const InContext unloading(context);
        unload(old);
      });
  CUfunction function = nullptr;
  check_driver(EDGEPIPE_DRIVER(cuModuleGetFunction)(&function, loaded, image.entry.c_str()),
               "find a kernel");

  return [module, function, launch = EDGEPIPE_DRIVER(cuLaunchKernel)](
             const kernels::Stream& stream, const PlaneShape& area, const PlaneShape& block,
             std::span<void*> arguments) {
    check_driver(
        launch(function, divide_up(area.width, block.width), divide_up(area.height, block.height),
               1, block.width, block.height, 1, 0, stream.cuda, arguments.data(), nullptr),
        "launch a kernel stage");
  };
}

}  // namespace edgepipe
