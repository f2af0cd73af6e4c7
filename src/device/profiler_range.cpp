#include "device/profiler_range.hpp"

#if EDGEPIPE_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace edgepipe {

#if EDGEPIPE_WITH_CUDA
ProfilerRange::ProfilerRange(const char* name) { nvtxRangePushA(name); }
ProfilerRange::~ProfilerRange() { nvtxRangePop(); }
#else
ProfilerRange::ProfilerRange(const char* /*name*/) {}
ProfilerRange::~ProfilerRange() = default;
#endif

}  // namespace edgepipe
