#include "batch/inputs.hpp"

#include <algorithm>
#include <regex>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/pending_file.hpp"
#include "base/text.hpp"
#include "graph/output_spec.hpp"
#include "sources/source_spec.hpp"

namespace edgepipe::batch {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostInputs = 10'000'000;

bool has_video_extension(const fs::path& file) {
  static const std::vector<std::string> kExtensions{
      ".264",   ".265",  ".3g2",  ".3gp",  ".asf",  ".avi", ".dav",  ".dv",  ".flv",
      ".gif",   ".h264", ".h265", ".hevc", ".ivf",  ".m2t", ".m2ts", ".m2v", ".m4v",
      ".mjpeg", ".mjpg", ".mkv",  ".mod",  ".mov",  ".mp4", ".mpeg", ".mpg", ".mts",
      ".mxf",   ".ogv",  ".ts",   ".vob",  ".webm", ".wmv", ".y4m"};
  return contains(kExtensions, lower_case(file.extension().string()));
}

/// With the links in its folders resolved. A link to a file keeps its own place.
fs::path located(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return fs::canonical(path);
  const fs::path whole = fs::absolute(path);
  const fs::path folder = fs::weakly_canonical(whole.parent_path(), ignored);
  return (folder.empty() ? whole.parent_path() : folder) / whole.filename();
}

fs::path folder_of_all(const std::vector<fs::path>& named) {
  fs::path common;
  std::error_code ignored;
  for (const fs::path& path : named) {
    if (!fs::exists(path, ignored)) continue;
    const fs::path folder =
        fs::is_directory(path, ignored) ? located(path) : located(path).parent_path();
    if (common.empty()) common = folder;
    while (*folder.lexically_relative(common).begin() == "..") common = common.parent_path();
  }
  return common;
}

void add_folder(const Input& folder, const fs::path& results, Inputs& inputs) {
  std::error_code error;
  for (fs::directory_iterator entry(folder.path, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    const fs::path name = entry->path().filename();
    const Input input{entry->path(), (folder.relative / name).lexically_normal()};
    std::error_code ignored;
    if (name.string().starts_with('.')) continue;
    if (entry->is_directory(ignored)) {
      if (!entry->is_symlink(ignored) && !fs::equivalent(input.path, results, ignored))
        add_folder(input, results, inputs);
    } else if (has_video_extension(name) || has_picture_extension(name)) {
      inputs.files.push_back(input);
    } else {
      ++inputs.others;
    }
    if (inputs.files.size() > kMostInputs)
      throw UsageError(
          fmt::format("a batch has {} files at most; name smaller folders", kMostInputs));
  }
  if (error) inputs.files.push_back({folder.path, folder.relative, error.message()});
}

}  // namespace

Inputs find_inputs(const std::vector<fs::path>& named, const fs::path& results) {
  const fs::path root = folder_of_all(named);
  Inputs inputs;
  for (const fs::path& path : named) {
    if (path.empty()) throw UsageError("an input's name is empty");
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error && root.empty()) throw UsageError(cannot_read(path.string(), error.message()));
    if (error) {
      inputs.files.push_back({path, located(path), error.message()});
    } else if (!fs::is_directory(status)) {
      inputs.files.push_back({path, located(path).lexically_relative(root)});
    } else if (same_file(path, results)) {
      throw UsageError("-o",
                       "the results would be taken for inputs the next time; name another folder");
    } else {
      add_folder({path, located(path).lexically_relative(root)}, results, inputs);
    }
  }
  std::ranges::stable_sort(inputs.files, {}, &Input::relative);
  inputs.files.erase(std::ranges::unique(inputs.files, {}, &Input::relative).begin(),
                     inputs.files.end());
  return inputs;
}

Shard Shard::parse(const std::string& text) {
  static const std::regex kForm(R"((\d{1,6})/(\d{1,6}))");
  std::smatch parts;
  const bool is_fraction = std::regex_match(text, parts, kForm);
  const Shard shard{is_fraction ? std::stoi(parts[1]) : 0, is_fraction ? std::stoi(parts[2]) : 0};
  if (shard.count == 0 || shard.index > shard.count) {
    throw UsageError("--shard", "write I/N, as in 3/8, with I from 1 to N or from 0 to N-1");
  }
  return {shard.index % shard.count, shard.count};
}

bool Shard::has(const Input& input) const {
  // A digest's low bits follow those of single letters.
  const std::uint64_t digest = Digest().add(input.relative.string()).value();
  return (digest ^ digest >> 32U) % count == static_cast<std::uint64_t>(index);
}

}  // namespace edgepipe::batch
