#include "stages/custom/nvrtc.hpp"

#include <cstdlib>
#include <memory>

#include <dlfcn.h>
#include <fmt/core.h>

namespace edgepipe {
namespace {

/// Declared here, so that a build without CUDA can check kernels too. Zero is success.
struct Nvrtc {
  using Program = void*;

  int (*create)(Program*, const char* text, const char* name, int headers,
                const char* const* header_texts, const char* const* header_names);
  int (*destroy)(Program*);
  int (*add_name)(Program, const char*);
  int (*compile)(Program, int options, const char* const*);
  int (*lowered_name)(Program, const char*, const char**);
  int (*log_size)(Program, std::size_t*);
  int (*log)(Program, char*);
  int (*code_size)(Program, std::size_t*);
  int (*code)(Program, char*);
  const char* (*describe)(int status);

  void check(int status) const {
    if (status != 0) throw Error(fmt::format("NVRTC failed: {}", describe(status)));
  }

  std::string text_of(Program program, decltype(log_size) size, decltype(log) copy) const {
    std::size_t bytes = 0;
    check(size(program, &bytes));
    std::string text(bytes, '\0');
    check(copy(program, text.data()));
    return text;
  }
};

void* open_nvrtc() {
  std::string cause;
  for (const std::string& file : nvrtc_files()) {
    if (void* handle = dlopen(file.c_str(), RTLD_NOW)) return handle;
    if (cause.empty()) cause = dlerror();
  }
  throw Error(fmt::format(
      "NVRTC compiles kernels, and it cannot be loaded ({}); install CUDA's package cuda-nvrtc "
      "(cuda-nvrtc-12-6 on JetPack 6), or set EDGEPIPE_NVRTC to the library's path",
      cause));
}

Nvrtc load_nvrtc() {
  void* handle = open_nvrtc();
  const auto find = [handle]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) throw Error(fmt::format("the NVRTC library has no {}", name));
  };
  Nvrtc nvrtc{};
  find(nvrtc.create, "nvrtcCreateProgram");
  find(nvrtc.destroy, "nvrtcDestroyProgram");
  find(nvrtc.add_name, "nvrtcAddNameExpression");
  find(nvrtc.compile, "nvrtcCompileProgram");
  find(nvrtc.lowered_name, "nvrtcGetLoweredName");
  find(nvrtc.log_size, "nvrtcGetProgramLogSize");
  find(nvrtc.log, "nvrtcGetProgramLog");
  find(nvrtc.code_size, "nvrtcGetCUBINSize");
  find(nvrtc.code, "nvrtcGetCUBIN");
  find(nvrtc.describe, "nvrtcGetErrorString");
  return nvrtc;
}

}  // namespace

std::vector<std::string> nvrtc_files() {
  if (const char* chosen = std::getenv("EDGEPIPE_NVRTC"); chosen != nullptr && *chosen != '\0')
    return {chosen};
  std::vector<std::string> files;
  // A later one's code would need a later driver than this program does.
  for (const int version : {EDGEPIPE_NVRTC_VERSIONS}) {
    files.push_back(fmt::format("libnvrtc.so.{}", version));
    files.push_back("/usr/local/cuda/lib64/" + files.back());
  }
  return files;
}

Compiled compile_with_nvrtc(const Compilation& compilation) {
  static const Nvrtc kNvrtc = load_nvrtc();
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : compilation.headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  std::vector<const char*> options(compilation.options.size());
  for (std::size_t i = 0; i < options.size(); ++i) options[i] = compilation.options[i].c_str();

  Nvrtc::Program program = nullptr;
  kNvrtc.check(kNvrtc.create(&program, compilation.text.c_str(), "edgepipe",
                             static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<Nvrtc::Program, decltype(Nvrtc::destroy)> owner(&program, kNvrtc.destroy);
  kNvrtc.check(kNvrtc.add_name(program, compilation.entry.c_str()));
  const int status = kNvrtc.compile(program, static_cast<int>(options.size()), options.data());
  std::string log = kNvrtc.text_of(program, kNvrtc.log_size, kNvrtc.log);
  std::erase(log, '\0');
  if (status != 0) throw CompileError(log);
  const char* entry = nullptr;
  kNvrtc.check(kNvrtc.lowered_name(program, compilation.entry.c_str(), &entry));
  return {{entry, kNvrtc.text_of(program, kNvrtc.code_size, kNvrtc.code)}, log};
}

}  // namespace edgepipe
