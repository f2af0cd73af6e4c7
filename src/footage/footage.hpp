#pragma once

#include <filesystem>
#include <vector>

#include "base/time.hpp"

/// Finding a stretch of time among a recording's files.
namespace edgepipe {

struct DatedFile {
  std::filesystem::path path;
  Date start;  ///< To the second.
};

/// Those of the recording with this name, in order. Throws `UsageError` if its folder cannot be
/// read.
std::vector<DatedFile> dated_files(const std::filesystem::path& recording);

/// Those that may hold a part of the stretch.
std::vector<DatedFile> files_between(const std::vector<DatedFile>& files, Date from, Date to);

/// What has been found of a stretch, and what is missing.
class Coverage {
 public:
  struct Gap {
    Date from;
    Date to;
    Duration place;  ///< In the footage that has been found.
  };

  Coverage(Date from, Date to) : reached_(from), to_(to) {}

  /// For each unbroken piece, in order.
  void add(Date start, Duration length);

  Duration length() const { return length_; }

  /// Once all are added.
  std::vector<Gap> gaps() const;

 private:
  Date reached_;
  Date to_;
  Duration length_{};
  std::vector<Gap> gaps_;
};

}  // namespace edgepipe
