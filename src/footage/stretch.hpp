#pragma once

#include <deque>
#include <utility>

#include "footage/joiner.hpp"
#include "footage/recorded_file.hpp"

namespace edgepipe {

/// A stretch of time in one recording.
class Stretch {
 public:
  /// Files that follow each other, and can be joined as they are.
  struct Series {
    std::string kind;
    PlaneShape size;
    Date start;
    std::vector<DatedFile> files = {};
  };

  /// What is known before its frames are read.
  struct Survey {
    std::vector<Series> series;  ///< Empty if there is no footage.
    Coverage coverage;
    bool has_sound = false;
    bool loses_sound = false;  ///< Which is not a camera's.
  };

  /// `all` are the recording's files.
  Stretch(std::vector<DatedFile> all, Date from, Date to)
      : all_(std::move(all)), from_(from), to_(to), coverage_(from, to) {}

  /// Those that may hold a part of it.
  std::vector<DatedFile> files() const { return files_between(all_, from_, to_); }

  /// Opens each of them.
  Survey survey();

  /// `next` gives the packets of these from now on, on a new timeline. Without `has_sound`, the
  /// first that has a frame decides.
  void begin(const std::vector<DatedFile>& files, std::optional<bool> has_sound = {});

  std::optional<Packet> next();

  // These are of the latest packet.
  bool has_sound() const { return has_sound_.value_or(false); }
  Date date_of_zero() const { return date_of_zero_; }

  /// Of the files that have been read to their end.
  const Coverage& coverage() const { return coverage_; }

  /// Names each file that could not be read whole, since the last call.
  std::vector<std::string> take_faults() { return std::exchange(faults_, {}); }

  /// Whether one that `begin` was given could not be opened.
  bool has_missed_a_file() const { return has_missed_a_file_; }

  std::string why_empty() const { return no_footage(all_, from_, to_); }

 private:
  /// Nothing if it has no frame of the stretch. Otherwise that is `file_`'s first.
  std::optional<Packet> open(const DatedFile& file, const Coverage& coverage);
  std::optional<Packet> next_of_file();

  std::vector<DatedFile> all_;
  Date from_;
  Date to_;
  Coverage coverage_;
  std::vector<std::string> faults_;

  std::deque<DatedFile> waiting_;
  bool has_missed_a_file_ = false;
  std::optional<bool> has_sound_;
  std::optional<Joiner> joiner_;
  std::string path_;
  std::unique_ptr<RecordedFile> file_;
  Duration piece_start_{};  ///< On the joined timeline.
  Date date_of_zero_;
};

}  // namespace edgepipe
