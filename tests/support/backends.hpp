#pragma once

#include <string>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "tests/support/process.hpp"

namespace edgepipe::test {

/// Sets the backend named "cpu", or "cpu_" or "cuda_" and a memory mode. Without a GPU it skips
/// the test, so call it from `SetUp`.
inline void choose_backend(const std::string& name, Backend& backend) {
  backend = cpu_backend();
  if (name.ends_with("_copy")) backend.mode = MemoryMode::copy;
  if (name.ends_with("_mapped")) backend.mode = MemoryMode::mapped;
  if (!name.starts_with("cuda")) return;
  try {
    static const std::unique_ptr<Device> kGpu = open_cuda_device();
    backend.device = kGpu.get();
  } catch (const Error& error) {
    GTEST_SKIP() << "needs a GPU: " << error.what();
  }
}

class OnBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { choose_backend(GetParam(), backend); }

  Backend backend{};
};

inline std::string named_by_value(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

}  // namespace edgepipe::test

#define RUN_ON(Suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), edgepipe::test::named_by_value)
#define RUN_ON_EVERY_BACKEND(Suite) RUN_ON(Suite, "cpu", "cuda_copy", "cuda_mapped")
