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

  Coverage(Date from, Date to) : from_(from), reached_(from), to_(to) {}

  /// For each unbroken piece, in order.
  void add(Date start, Duration length);

  /// For the next file, which may overlap what has been found.
  Date still_wanted_from(Date file_start) const;

  Duration length() const { return length_; }
  Duration repeated() const { return repeated_; }

  /// Zero unless they add up to more than the names' rounding explains.
  Duration missing_in_small_gaps() const;

  /// Once all are added.
  std::vector<Gap> gaps() const;

 private:
  Date from_;
  Date reached_;
  Date to_;
  Duration length_{};
  Duration repeated_{};
  int pieces_ = 0;
  std::vector<Gap> gaps_;
};

}  // namespace edgepipe
