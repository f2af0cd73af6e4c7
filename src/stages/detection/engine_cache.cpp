#include "stages/detection/engine_cache.hpp"

#include <fstream>

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/cache.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/log.hpp"

namespace edgepipe {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEngines = 32;
constexpr const char* kEngineEnding = ".engine";

/// A large model keeps its weights in a file beside it, such as model.onnx.data.
void add_model_files(const fs::path& model, Digest& digest) {
  for (const char* ending : {"", ".data", "_data"}) {
    std::ifstream file(model.string() + ending, std::ios::binary);
    std::string block(1 << 20, '\0');
    while (file.read(block.data(), std::ssize(block)).gcount() > 0)
      digest.add({block.data(), static_cast<std::size_t>(file.gcount())});
  }
}

/// The provider has loaded it already.
std::string tensorrt_version() {
  for (int major = 8; major <= 16; ++major) {
    void* library = dlopen(fmt::format("libnvinfer.so.{}", major).c_str(), RTLD_NOW | RTLD_NOLOAD);
    if (void* entry = library != nullptr ? dlsym(library, "getInferLibVersion") : nullptr)
      return std::to_string(reinterpret_cast<int (*)()>(entry)());
  }
  return "";
}

const char* file_for(EngineCache::Verdict verdict) {
  return verdict == EngineCache::Verdict::right ? "equals-the-cpu" : "differs-from-the-cpu";
}

}  // namespace

EngineCache::EngineCache(const ModelFile& model, const std::string& setting) {
  Digest digest;
  add_model_files(model.path, digest);
  digest.add(fmt::format("{}x{} {} {} {}", model.width(), model.height(),
                         OnnxRuntime::get().version(), tensorrt_version(), setting));
  try {
    const std::optional all = cache_folder("engines");
    if (!all) throw Error("neither XDG_CACHE_HOME nor HOME is set");
    folder_ = *all / fmt::format("{:016x}{}", digest.value(), kEngineEnding);
    if (verdict() == Verdict::unchecked) fs::remove_all(*folder_);
    fs::create_directories(*folder_);
    fs::last_write_time(*folder_, fs::file_time_type::clock::now());
    forget_longest_unused(*all, kEngineEnding, kMostEngines);
  } catch (const std::runtime_error& error) {
    if (verdict() != Verdict::unchecked) return;  // It can still be read.
    log::warning(fmt::format("TensorRT's engine cannot be cached, so each start builds it anew: {}",
                             error.what()));
    folder_.reset();
  }
}

EngineCache::Verdict EngineCache::verdict() const {
  std::error_code ignored;
  for (const Verdict known : {Verdict::right, Verdict::wrong}) {
    if (folder_ && fs::exists(*folder_ / file_for(known), ignored)) return known;
  }
  return Verdict::unchecked;
}

void EngineCache::set_verdict(Verdict verdict) const {
  if (!folder_) return;
  std::error_code ignored;
  fs::remove(*folder_ / file_for(Verdict::right), ignored);
  if (verdict != Verdict::unchecked) std::ofstream(*folder_ / file_for(verdict)).flush();
}

}  // namespace edgepipe
