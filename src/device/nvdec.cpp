#include "device/nvdec.hpp"

#include <array>
#include <cstdint>

#include <dlfcn.h>

#include "device/in_context.hpp"

namespace edgepipe {
namespace {

/// `CUVIDDECODECAPS`, which asks about 8-bit 4:2:0 H.264. The CUDA toolkit lacks its header.
struct DecoderCaps {
  int codec = 4;
  int chroma_format = 1;
  unsigned bits_over_8 = 0;
  std::array<unsigned, 3> reserved{};
  std::uint8_t is_supported = 0;
  std::uint8_t engines = 0;
  std::array<std::uint8_t, 62> rest{};
};
static_assert(sizeof(DecoderCaps) == 88);

}  // namespace

int count_nvdec_engines(CUcontext context) {
  static void* const kLibrary = dlopen("libnvcuvid.so.1", RTLD_LAZY);
  if (kLibrary == nullptr) return 0;
  auto* ask = reinterpret_cast<CUresult (*)(DecoderCaps*)>(dlsym(kLibrary, "cuvidGetDecoderCaps"));
  const InContext scope(context);
  DecoderCaps caps;
  return ask != nullptr && ask(&caps) == CUDA_SUCCESS && caps.is_supported != 0 ? caps.engines : 0;
}

}  // namespace edgepipe
