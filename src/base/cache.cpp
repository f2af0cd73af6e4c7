#include "base/cache.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace edgepipe {

namespace fs = std::filesystem;

std::optional<fs::path> cache_folder(const std::string& kind) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  for (const fs::path& base : {variable("XDG_CACHE_HOME"), variable("HOME") / ".cache"}) {
    if (base.is_absolute()) return base / "edgepipe" / kind;
  }
  return std::nullopt;
}

void forget_longest_unused(const fs::path& folder, const std::string& ending, std::size_t most) {
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  std::error_code ignored;  // Another process may be doing the same.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ending)
      files.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::ranges::sort(files, std::greater{});
  for (std::size_t i = most; i < files.size(); ++i) fs::remove_all(files[i].second, ignored);
}

}  // namespace edgepipe
