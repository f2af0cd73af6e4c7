#pragma once

#include <map>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace edgepipe {

/// All that decides what the compiler makes.
struct Compilation {
  std::string text;
  std::map<std::string, std::string> headers;  ///< By the name that they are included under.
  std::string entry;                           ///< As the text names it.
  std::vector<std::string> options;
};

struct Compiled {
  KernelImage image;
  std::string log;  ///< The compiler's warnings.
};

/// The message is the compiler's whole log.
class CompileError : public Error {
 public:
  using Error::Error;
};

/// The libraries that are tried, in order.
std::vector<std::string> nvrtc_files();

/// Loads NVRTC the first time. Throws an `Error` that says what to install if it cannot.
Compiled compile_with_nvrtc(const Compilation& compilation);

}  // namespace edgepipe
