#pragma once

#include "stages/custom/nvrtc.hpp"

namespace edgepipe {

inline constexpr std::size_t kMaxCachedKernels = 256;

/// As `compile_with_nvrtc`, but what is on disk already needs no NVRTC. A cache that is damaged or
/// cannot be written only costs time.
Compiled compile_or_recall(const Compilation& compilation);

}  // namespace edgepipe
