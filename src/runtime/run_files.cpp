#include "runtime/run_files.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"

namespace edgepipe {

RunFiles::RunFiles(const Paths& written, const Paths& read, bool overwrite) {
  for (auto path = written.begin(); path != written.end(); ++path) {
    if (path->empty()) continue;
    const auto is_same = [&](const auto& other) {
      return !other.empty() && same_file(*path, other);
    };
    if (std::ranges::any_of(read, is_same)) {
      throw UsageError(
          fmt::format("'{}' is also an input, which is never overwritten; choose another name",
                      path->string()));
    }
    if (std::any_of(written.begin(), path, is_same)) {
      throw UsageError(fmt::format("'{}' would be written twice; give each output its own file",
                                   path->string()));
    }
  }
  for (const auto& path : written) {
    if (!path.empty()) files_.try_emplace(path, path, overwrite);
  }
}

PendingFile* RunFiles::find(const std::filesystem::path& path) {
  return path.empty() ? nullptr : &files_.at(path);
}

void RunFiles::publish() {
  for (auto& [path, file] : files_) file.prepare();
  for (auto& [path, file] : files_) file.publish();
}

}  // namespace edgepipe
