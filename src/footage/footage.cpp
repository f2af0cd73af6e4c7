#include "footage/footage.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/dates.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "outputs/recording/file_names.hpp"

namespace edgepipe {
namespace {

/// A name has its file's start only to the second, so a shorter gap cannot be told from none.
constexpr std::chrono::milliseconds kShortestGap{1200};

}  // namespace

std::vector<DatedFile> dated_files(const std::filesystem::path& recording) {
  const FileNames names(recording);
  std::vector<DatedFile> files;
  const std::string folder = names.folder() / "";
  const std::error_code error = names.list_folder([&](std::string_view found) {
    if (!names.is_own(found)) return;
    if (const std::string name(found); names.is_dated(name))
      files.push_back({folder + name, names.date_in(name)});
  });
  if (error) throw UsageError(cannot_read(names.folder().string(), error.message()));
  // Of two that start in one second, the later has a number, or a higher one.
  std::ranges::sort(files, {}, [](const DatedFile& file) {
    return std::tuple(file.start, file.path.size(), std::string_view(file.path));
  });
  return files;
}

std::vector<DatedFile> files_between(const std::vector<DatedFile>& files, Date from, Date to) {
  constexpr std::chrono::minutes kLongestPreRoll{2};  // Clips overlap by that.
  auto first = std::ranges::upper_bound(files, from - kLongestPreRoll, {}, &DatedFile::start);
  if (first != files.begin())
    first = std::ranges::lower_bound(files, std::prev(first)->start, {}, &DatedFile::start);
  return {first, std::ranges::lower_bound(first, files.end(), to, {}, &DatedFile::start)};
}

void check_stretch(Date from, Date to, const std::string& from_name, const std::string& to_name) {
  if (to <= from) throw UsageError(to_name, "it must be later than " + from_name);
  if (to - from > kLongestStretch)
    throw UsageError(to_name,
                     fmt::format("one stretch has at most {} hours", kLongestStretch.count()));
}

std::string no_footage(const std::vector<DatedFile>& files, Date from, Date to) {
  const auto later = std::ranges::lower_bound(files, to, {}, &DatedFile::start);
  std::vector<std::string> nearest;
  if (later != files.begin()) nearest.push_back(local_date(std::prev(later)->start));
  if (later != files.end()) nearest.push_back(local_date(later->start));
  return fmt::format("there is no footage from {} to {}{}{}", local_date(from), local_date(to),
                     nearest.empty() ? "" : "; footage begins at ", join(nearest, " and "));
}

std::string as_clock_time(Duration time) {
  const auto seconds = std::chrono::round<std::chrono::seconds>(time).count();
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

void Coverage::add(Date start, Duration length) {
  if (start - reached_ >= kShortestGap) gaps_.push_back({reached_, start, length_});
  if (reached_ - start >= kShortestGap && length_ > Duration{})
    repeated_ += std::min(reached_ - start, length);
  if (length_ == Duration{}) from_ = std::min(from_, start);
  reached_ = std::max(reached_, start + length);
  ++pieces_;
  length_ += length;
}

Date Coverage::still_wanted_from(Date file_start) const {
  if (length_ == Duration{}) return from_;
  return reached_ - file_start >= kShortestGap ? reached_ - std::chrono::seconds(1) : file_start;
}

Duration Coverage::missing_in_small_gaps() const {
  constexpr std::chrono::milliseconds kDoubtOfEachEnd{100};
  Duration missing = reached_ - from_ - (length_ - repeated_);
  for (const Gap& gap : gaps_) missing -= gap.to - gap.from;
  const auto runs = static_cast<int>(gaps_.size()) + 1;
  return missing >= runs * kShortestGap + pieces_ * kDoubtOfEachEnd ? missing : Duration{};
}

std::vector<std::string> Coverage::gaps() const {
  Coverage whole = *this;
  whole.add(to_, {});
  std::vector<std::string> sentences;
  for (const auto& [from, to, place] : whole.gaps_) {
    const bool is_to_come = to > std::chrono::system_clock::now();
    sentences.push_back(fmt::format(
        "there is no footage from {} to {}{}; that gap is at {} in the result", local_date(from),
        local_date(to), is_to_come ? ", which is yet to come" : "", as_clock_time(place)));
  }
  if (const Duration missing = missing_in_small_gaps(); missing > Duration{}) {
    sentences.push_back(fmt::format("about {:.0f} s are missing in short gaps between the files",
                                    to_seconds(missing)));
  }
  return sentences;
}

}  // namespace edgepipe
