#include <algorithm>
#include <cerrno>

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "graph/output_spec.hpp"
#include "media/containers/mp4_runs.hpp"
#include "sources/source_spec.hpp"

namespace edgepipe::cli {
namespace {

class Repair {
 public:
  explicit Repair(bool dry_run) : dry_run_(dry_run) {}

  /// A failure is reported, and stops no other file.
  void take(const std::filesystem::path& path) {
    try {
      std::filesystem::is_directory(path) ? take_folder(path) : take_file(path);
    } catch (const std::filesystem::filesystem_error& error) {
      fail(cannot_read(path.string(), error.code().message()));
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  int conclude() const {
    log::note(fmt::format("{} {}, {} needed nothing, {} failed", repaired_,
                          dry_run_ ? "to repair" : "repaired", untouched_, failed_));
    return failed_ > 0 ? 1 : 0;
  }

 private:
  void take_folder(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      // A disk's lost+found is root's alone.
      if (entry.is_symlink() || entry.path().filename() == "lost+found") continue;
      if (entry.is_directory() || lower_case(entry.path().extension().string()) == ".mp4")
        paths.push_back(entry);
    }
    std::ranges::sort(paths);
    for (const std::filesystem::path& path : paths) take(path);
  }

  void take_file(const std::filesystem::path& path) {
    if (access(path.c_str(), R_OK) != 0)
      throw Error(cannot_read(path.string(), system_message(errno)));
    const ByteFile file(path);
    const std::vector<Patch> runs = mp4::joined_runs(file);
    if (runs.empty()) {
      ++untouched_;
      return;
    }
    if (!dry_run_) apply_patches(path, joined(mp4::unknown_length(file), runs));
    fmt::print("{}\n", path.string());
    ++repaired_;
  }

  void fail(const std::string& message) {
    log::error(message);
    ++failed_;
  }

  bool dry_run_;
  int repaired_ = 0;
  int untouched_ = 0;
  int failed_ = 0;
};

}  // namespace

int repair(const RepairArguments& arguments) {
  Repair repair(arguments.dry_run);
  for (const std::string& path : arguments.paths) repair.take(path);
  return repair.conclude();
}

}  // namespace edgepipe::cli
