#pragma once

#include <optional>

#include "keys/parameter.hpp"
#include "stages/custom/compiler_log.hpp"
#include "stages/custom/kernel_files.hpp"
#include "stages/custom/nvrtc.hpp"

namespace edgepipe {

struct KernelSettings {
  bool is_rgb = false;
  std::optional<std::string> entry;  ///< A `__global__` function; without one, `pixel` is called.
  PlaneShape block;
  Constants parameters;
};

/// A user's kernel that is known to compile.
class UserKernel {
 public:
  /// Throws `UsageError` with the user's file and line, or `ArgumentError`.
  UserKernel(const std::filesystem::path& file, KernelSettings settings);

  const KernelSettings& settings() const { return settings_; }
  std::vector<std::filesystem::path> included_files() const;

  /// The compiler's, each as "file:line: message".
  std::vector<std::string> warnings() const;

  LoadedKernel load(Device& device) const;

 private:
  bool mentions(const std::string& word) const;

  /// "file:line", if the user's code is to blame.
  std::optional<std::string> place_of(const Complaint& complaint) const;

  /// 87 is sm_87.
  Compiled compile(int architecture) const;
  Compilation compilation_for(int architecture) const;
  [[noreturn]] void explain(const CompileError& error) const;

  KernelFiles files_;
  KernelSettings settings_;
  Compiled for_orin_;
};

}  // namespace edgepipe
