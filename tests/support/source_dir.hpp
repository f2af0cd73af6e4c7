#pragma once

#include <cstdlib>
#include <filesystem>

namespace edgepipe::test {

/// The checkout: EDGEPIPE_SOURCE_DIR from the environment, or where the tests were built from.
inline std::filesystem::path source_dir() {
  const char* given = std::getenv("EDGEPIPE_SOURCE_DIR");
  return given != nullptr ? given : EDGEPIPE_SOURCE_DIR;
}

}  // namespace edgepipe::test
