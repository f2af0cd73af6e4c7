#pragma once

#include <filesystem>
#include <optional>
#include <set>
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

  /// What the user calls the file that the compiler names. Nothing if it is not the user's.
  std::optional<std::string> shown_name(const std::string& name) const;

 private:
  std::string add(const std::filesystem::path& path);

  /// Returns the line as the compiler must see it.
  std::string follow_directive(const std::string& line, const std::filesystem::path& folder);

  std::vector<File> files_;
  std::set<std::string> origins_;  ///< What `#line` names, in generated code.
};

}  // namespace edgepipe
