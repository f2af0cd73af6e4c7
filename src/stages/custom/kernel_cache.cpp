#include "stages/custom/kernel_cache.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>

#include <fmt/core.h>

#include "base/cache.hpp"
#include "base/log.hpp"
#include "base/pending_file.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCachedExtension = ".kernel";

/// What a file holds. It is part of the key, so that a file with another layout is never read.
constexpr const char* kLayout = "key, digest of the rest, entry, null, log, null, code";

std::string digest_of(const std::string& text) {
  return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

std::string key_of(const Compilation& compilation) {
  std::vector<std::string> parts{kLayout, join(nvrtc_files()), join(compilation.options),
                                 compilation.entry, compilation.text};
  for (const auto& [name, text] : compilation.headers) parts.insert(parts.end(), {name, text});
  std::string key;
  for (const std::string& part : parts) key += fmt::format("{}\n{}\n", part.size(), part);
  return key;
}

std::optional<Compiled> recall(const fs::path& file, const std::string& key) {
  std::ostringstream stream;
  stream << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string stored = stream.str();
  const std::string rest =
      stored.substr(std::min(stored.size(), key.size() + digest_of({}).size()));
  if (rest.empty() || stored != key + digest_of(rest) + rest) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  Compiled compiled;
  std::istringstream parts(rest);
  std::getline(std::getline(parts, compiled.image.entry, '\0'), compiled.log, '\0');
  compiled.image.code.assign(std::istreambuf_iterator<char>(parts), {});
  return compiled;
}

void store(const fs::path& path, const std::string& key, const Compiled& compiled) {
  try {
    fs::create_directories(path.parent_path());
    fs::permissions(path.parent_path(), fs::perms::owner_all);  // It holds the user's source.
    PendingFile file(path, /*overwrite=*/true);
    const std::string rest =
        compiled.image.entry + '\0' + compiled.log + '\0' + compiled.image.code;
    file.write(key + digest_of(rest) + rest);
    file.publish();
    forget_longest_unused(path.parent_path(), kCachedExtension, kMaxCachedKernels);
  } catch (const std::runtime_error& error) {
    log::note(fmt::format("the compiled kernel is not cached: {}", error.what()));
  }
}

}  // namespace

Compiled compile_or_recall(const Compilation& compilation) {
  const std::optional<fs::path> folder = cache_folder("kernels");
  if (!folder) return compile_with_nvrtc(compilation);
  const std::string key = key_of(compilation);
  const fs::path file = *folder / (digest_of(key) + kCachedExtension);
  if (std::optional<Compiled> cached = recall(file, key)) return std::move(*cached);
  Compiled compiled = compile_with_nvrtc(compilation);
  store(file, key, compiled);
  return compiled;
}

}  // namespace edgepipe
