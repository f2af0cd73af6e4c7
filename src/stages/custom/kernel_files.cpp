#include "stages/custom/kernel_files.hpp"

#include <sstream>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/pending_file.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace edgepipe {

KernelFiles::KernelFiles(const std::filesystem::path& kernel) { add(kernel); }

std::optional<std::string> KernelFiles::shown_name(const std::string& name) const {
  if (const File* file = find_named(files_, name)) return file->path.string();
  return origins_.contains(name) ? std::optional(name) : std::nullopt;
}

std::string KernelFiles::add(const std::filesystem::path& path) {
  for (const File& file : files_) {
    if (same_file(file.path, path)) return file.name;
  }
  const std::size_t index = files_.size();
  if (index == kMaxFiles) {
    throw UsageError(files_.front().path.string(),
                     fmt::format("a kernel may have {} files, and this has more", kMaxFiles));
  }
  std::istringstream lines(read_text_file(path, kMaxBytes, "a kernel's file"));
  files_.push_back({path, fmt::format("user-file-{}", index), {}});
  std::string text;
  for (std::string line; std::getline(lines, line);)
    text += follow_directive(line, path.parent_path()) + '\n';
  files_[index].text = std::move(text);
  return files_[index].name;
}

std::string KernelFiles::follow_directive(const std::string& line,
                                          const std::filesystem::path& folder) {
  const std::size_t open = line.find('"');
  const std::size_t close = line.find('"', open + 1);
  if (close == std::string::npos) return line;
  const std::string quoted = line.substr(open + 1, close - open - 1);
  std::string directive = line.substr(0, open);
  std::erase(directive, ' ');
  if (directive.starts_with("#line") && !quoted.empty()) origins_.insert(quoted);
  if (directive != "#include") return line;
  const std::filesystem::path path = folder / quoted;
  // The line may be in a comment or a false #if. If not, the compiler says what is missing.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return line;
  return line.substr(0, open + 1) + add(path) + line.substr(close);
}

}  // namespace edgepipe
