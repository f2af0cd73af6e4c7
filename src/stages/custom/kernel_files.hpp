#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace edgepipe {

/// A user's kernel and the headers that it includes in quotes, as they were when they were read.
class KernelFiles {
 public:
  static constexpr std::size_t kMaxBytes = 1'000'000;  ///< For each.
  static constexpr std::size_t kMaxFiles = 64;

  struct File {
    std::filesystem::path path;
    std::string name;  ///< What the compiler and the other files' texts call it.
    std::string text;
  };

  /// Throws `UsageError`.
  explicit KernelFiles(const std::filesystem::path& kernel);

  /// The kernel comes first.
  const std::vector<File>& all() const { return files_; }

 private:
  std::string add(const std::filesystem::path& path);
  std::string with_include_renamed(const std::string& line, const std::filesystem::path& folder);

  std::vector<File> files_;
};

}  // namespace edgepipe
