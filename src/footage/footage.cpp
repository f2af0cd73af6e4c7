#include "footage/footage.hpp"

#include <algorithm>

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
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(names.folder(), error)) {
    const std::string name = entry.path().filename();
    if (names.is_own(name) && names.is_dated(name))
      files.push_back({entry.path(), names.date_in(name)});
  }
  if (error) throw UsageError(cannot_read(names.folder().string(), error.message()));
  // Of two that start in one second, the later has a number, or a higher one.
  std::ranges::sort(files, {}, [](const DatedFile& file) {
    const std::string& name = file.path.native();
    return std::tuple(file.start, name.size(), std::string_view(name));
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

std::vector<Coverage::Gap> Coverage::gaps() const {
  Coverage whole = *this;
  whole.add(to_, {});
  return whole.gaps_;
}

}  // namespace edgepipe
