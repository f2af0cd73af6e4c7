#include "stages/detection/runtime.hpp"

#include <algorithm>
#include <cstdlib>
#include <regex>
#include <utility>

#include <dlfcn.h>
#include <fmt/core.h>
#include <glob.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

constexpr int kLogErrors = 3;

/// Which library a provider lacks is only logged, and not in the error that follows.
thread_local std::string missing_library;

void note_missing_library(void* /*data*/, int /*severity*/, ort::Text /*category*/,
                          ort::Text /*id*/, ort::Text /*place*/, ort::Text message) {
  constexpr std::string_view kBefore = "with error: ";
  const std::string_view text = message;
  if (const std::size_t at = text.find(kBefore); at != std::string_view::npos)
    missing_library = text.substr(at + kBefore.size());
}

constexpr const char* kHowToGetIt =
    "install it with 'sudo pip install --no-deps --target /opt/onnxruntime WHEEL', where WHEEL is "
    "onnxruntime-gpu on a PC with an NVIDIA GPU, onnxruntime on one without, and on JetPack 6 or "
    "7.2 a wheel that was built for that JetPack (see docs/detection.md); or set "
    "EDGEPIPE_ONNXRUNTIME to the library, or to another such folder";

/// Its makers' builds report home without this. It is set before `main` starts any thread.
[[maybe_unused]] const int kWithoutTelemetry = setenv("ORT_DISABLE_TELEMETRY", "1", 1);

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Those of the wheels in the folders that match this pattern.
std::vector<std::string> libraries_in(const std::string& folders) {
  glob_t found{};
  glob((folders + "/onnxruntime/capi/libonnxruntime.so.*").c_str(), 0, nullptr, &found);
  std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::reverse(files);  // Pip leaves an older version's file beside the new one.
  return files;
}

std::vector<std::string> likely_libraries() {
  if (const std::string chosen = environment_variable("EDGEPIPE_ONNXRUNTIME"); !chosen.empty())
    return joined(libraries_in(chosen), {chosen});
  std::vector<std::string> files = libraries_in("/opt/onnxruntime");
  for (const auto& [variable, below] : {std::pair{"VIRTUAL_ENV", ""}, {"HOME", "/.local"}}) {
    if (const std::string prefix = environment_variable(variable); prefix.starts_with('/'))
      files = joined(files, libraries_in(prefix + below + "/lib/python3*/site-packages"));
  }
  files = joined(files, libraries_in("/usr/local/lib/python3*/*-packages"));
  return joined(files, {"libonnxruntime.so.1", "libonnxruntime.so"});
}

const ort::ApiBase& open_onnx_runtime() {
  std::string cause;
  for (const std::string& file : likely_libraries()) {
    void* library = dlopen(file.c_str(), RTLD_NOW);
    if (void* entry = library != nullptr ? dlsym(library, "OrtGetApiBase") : nullptr)
      return *reinterpret_cast<const ort::ApiBase* (*)()>(entry)();
    if (cause.empty()) cause = dlerror();
  }
  throw Error(fmt::format("ONNX Runtime runs the models, and it cannot be loaded ({}); {}", cause,
                          kHowToGetIt));
}

/// On one line, and without the places in the library's source.
std::string without_source_places(const std::string& message) {
  static const std::regex kPlace(
      R"(/\S+\.(cc|h):\d+ [^(]*\([^)]*\)( const)? ?|\s*\[with [^\]]*\])");
  static const std::regex kSpaces(R"(\s+)");
  const std::string line = std::regex_replace(message.substr(0, 2000), kSpaces, " ");
  const std::string plain = std::regex_replace(line, kPlace, "");
  return plain.substr(0, plain.find_last_not_of(". ") + 1);
}

}  // namespace

std::string describe(Provider provider) {
  return std::array{"TensorRT", "CUDA", "the CPU"}.at(static_cast<std::size_t>(provider));
}

OnnxRuntime::OnnxRuntime() {
  const ort::ApiBase& base = open_onnx_runtime();
  version_ = base.version();
  table_ = base.api(ort::kApiVersion);
  if (table_ == nullptr) {
    throw Error(fmt::format("ONNX Runtime {} is older than 1.{}; {}", version_, ort::kApiVersion,
                            kHowToGetIt));
  }
  call(ort::kCreateEnvWithCustomLogger, note_missing_library, nullptr, kLogErrors, "edgepipe",
       &environment_);
  call(ort::kDisableTelemetryEvents, environment_);
}

const OnnxRuntime& OnnxRuntime::get() {
  static const OnnxRuntime kRuntime;
  return kRuntime;
}

void OnnxRuntime::check(ort::Status* status) const {
  if (status == nullptr) return;
  const Owned<ort::Status> owned(status, (*this)[ort::kReleaseStatus]);
  const std::string cause = std::exchange(missing_library, {});
  throw Error(
      without_source_places(cause.empty() ? (*this)[ort::kGetErrorMessage](status) : cause));
}

std::vector<Provider> OnnxRuntime::providers() const {
  char** names = nullptr;
  int count = 0;
  call(ort::kGetAvailableProviders, &names, &count);
  const std::vector<std::string> listed(names, names + count);
  call(ort::kReleaseAvailableProviders, names, count);
  std::vector<Provider> found;
  if (contains(listed, "TensorrtExecutionProvider")) found.push_back(Provider::tensorrt);
  if (contains(listed, "CUDAExecutionProvider")) found.push_back(Provider::cuda);
  found.push_back(Provider::cpu);
  return found;
}

}  // namespace edgepipe
