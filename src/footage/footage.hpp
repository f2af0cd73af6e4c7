#pragma once

#include <filesystem>
#include <vector>

#include "base/time.hpp"

/// Finding a stretch of time among a recording's files.
namespace edgepipe {

/// A day on which the clocks go back.
inline constexpr std::chrono::hours kLongestStretch{25};

struct DatedFile {
  std::string path;
  Date start;  ///< To the second.
};

/// Those of the recording with this name, in order. Throws `UsageError` if its folder cannot be
/// read.
std::vector<DatedFile> dated_files(const std::filesystem::path& recording);

/// Those that may hold a part of the stretch.
std::vector<DatedFile> files_between(const std::vector<DatedFile>& files, Date from, Date to);

/// Throws `UsageError` unless it is a stretch that may be asked for.
void check_stretch(Date from, Date to, const std::string& from_name, const std::string& to_name);

/// The message for a stretch of which these files have nothing.
std::string no_footage(const std::vector<DatedFile>& files, Date from, Date to);

/// "1:02:03"
std::string as_clock_time(Duration time);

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

  /// Once all are added: a sentence for each gap.
  std::vector<std::string> gaps() const;

 private:
  /// Zero unless they add up to more than the names' rounding explains.
  Duration missing_in_small_gaps() const;

  Date from_;
  Date reached_;
  Date to_;
  Duration length_{};
  Duration repeated_{};
  int pieces_ = 0;
  std::vector<Gap> gaps_;
};

}  // namespace edgepipe
