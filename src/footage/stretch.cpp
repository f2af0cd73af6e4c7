#include "footage/stretch.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {

std::optional<Packet> Stretch::open(const DatedFile& file, const Coverage& coverage) {
  try {
    path_ = file.path;
    file_ = std::make_unique<RecordedFile>(file);
    file_->select(coverage.still_wanted_from(file_->start()), to_);
    if (std::optional first = file_->next()) return first;
  } catch (const Error& error) {
    // One that the next follows before the stretch begins is most likely not needed.
    const auto next = std::ranges::upper_bound(all_, file.start, {}, &DatedFile::start);
    std::error_code ignored;
    if (next == all_.end() || next->start > from_) {
      faults_.push_back(cannot_read(file.path, std::filesystem::exists(file.path, ignored)
                                                   ? error.what()
                                                   : "it has expired or been removed meanwhile"));
    }
  }
  file_.reset();
  return std::nullopt;
}

Stretch::Survey Stretch::survey() {
  Survey found{{}, coverage_};
  for (const DatedFile& file : files()) {
    const std::optional first = open(file, found.coverage);
    if (!first) continue;
    const Date start = file_->start() + first->start;
    const PacketReader& video = file_->video();
    if (found.series.empty() || found.series.back().kind != video.kind())
      found.series.push_back({video.kind(), video.size(), start});
    found.series.back().files.push_back(file);
    found.coverage.add(start, std::max<Duration>(std::min(file_->end(), to_) - start, Duration(1)));
    found.has_sound = found.has_sound || file_->has_camera_sound();
    found.loses_sound = found.loses_sound || file_->has_other_sound();
  }
  file_.reset();
  return found;
}

void Stretch::begin(const std::vector<DatedFile>& files, std::optional<bool> has_sound) {
  waiting_.assign(files.begin(), files.end());
  has_sound_ = has_sound;
  joiner_.reset();
}

std::optional<Packet> Stretch::next() {
  std::optional packet = file_ ? next_of_file() : std::nullopt;
  for (; !packet && !waiting_.empty(); waiting_.pop_front()) {
    const std::size_t faults = faults_.size();
    packet = open(waiting_.front(), coverage_);
    has_missed_a_file_ = has_missed_a_file_ || faults_.size() > faults;
    if (!packet) continue;
    if (!has_sound_) has_sound_ = file_->has_camera_sound();
    if (!joiner_) joiner_.emplace(*has_sound_);
    joiner_->begin_piece();
    piece_start_ = joiner_->length();
    date_of_zero_ = file_->start() + packet->start - piece_start_;
  }
  return packet && joiner_ ? std::optional(joiner_->join(*packet)) : std::nullopt;
}

std::optional<Packet> Stretch::next_of_file() {
  bool is_damaged = false;
  try {
    if (std::optional packet = file_->next()) return packet;
  } catch (const Error&) {
    is_damaged = true;
  }
  const Duration end = joiner_ ? joiner_->length() : piece_start_;
  coverage_.add(date_of_zero_ + piece_start_, end - piece_start_);
  const bool ends_too_soon =
      file_->video().is_cut_off() && path_ != all_.back().path && date_of_zero_ + end < to_;
  if (is_damaged || ends_too_soon || file_->video().has_lost_frames())
    faults_.push_back(
        fmt::format("'{}' is damaged or cut short, so frames of it are missing", path_));
  file_.reset();
  return std::nullopt;
}

}  // namespace edgepipe
