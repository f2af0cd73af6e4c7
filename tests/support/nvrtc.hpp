#pragma once

#include <algorithm>

#include <dlfcn.h>

#include "stages/custom/nvrtc.hpp"

namespace edgepipe::test {

inline bool has_nvrtc() {
  return std::ranges::any_of(nvrtc_files(), [](const std::string& file) {
    return dlopen(file.c_str(), RTLD_LAZY) != nullptr;
  });
}

}  // namespace edgepipe::test
