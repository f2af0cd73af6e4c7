#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "base/time.hpp"

namespace edgepipe {

/// How a recording's files are named: front.mp4 stands for front_2026-12-25_17-43-00Z.mp4 and so
/// on.
class FileNames {
 public:
  explicit FileNames(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& folder() const { return folder_; }

  std::filesystem::path unused_name(Date first_frame) const;

  /// For a clip of a file, by where in that it starts: front_00h01m02.400s.mp4. `number` counts
  /// those that start there, from 1.
  std::filesystem::path name_at(Duration first_frame, int number) const;

  /// Whether one of those two could have given it.
  bool is_own(std::string_view name) const;

  /// Shows the name of each of the folder's files, but for links. It may hold a site's whole month.
  std::error_code list_folder(const std::function<void(std::string_view)>& visit) const;

  /// Of one that is its own: whether it is by date.
  bool is_dated(const std::string& name) const;

  /// Of one that is dated.
  Date date_in(const std::string& name) const;

 private:
  std::filesystem::path name_with(const std::string& time, int number) const;

  std::filesystem::path path_;
  std::filesystem::path folder_;
  std::string stem_ = path_.stem();
  std::string extension_ = path_.extension();
};

/// front.mp4 for front_2026-12-25_17-43-00Z.mp4. Empty for a file that is not named by a date.
std::string recording_of(std::string_view file);

}  // namespace edgepipe
