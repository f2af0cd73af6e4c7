#include "media/files/file_ending.hpp"

#include <fmt/core.h>

namespace edgepipe {

void FileEnding::note_error(const std::string& explanation) {
  const std::scoped_lock lock(mutex_);
  if (error_.empty()) error_ = explanation;
}

bool FileEnding::had_error() const {
  const std::scoped_lock lock(mutex_);
  return !error_.empty();
}

std::string FileEnding::damage(const Feed& feed) const {
  const std::string known = feed.damage();
  const std::scoped_lock lock(mutex_);
  return known.empty() ? error_ : known;
}

void FileEnding::conclude(const Feed& feed) {
  const std::string found = damage(feed);
  if (found.empty()) warn_of_losses(feed);
  const std::scoped_lock lock(mutex_);
  conclusion_ = found;
}

std::optional<std::string> FileEnding::conclusion() const {
  const std::scoped_lock lock(mutex_);
  return conclusion_;
}

/// It is no proof of damage: sound may outlast the video.
void FileEnding::warn_of_losses(const Feed& feed) const {
  const Duration reached = reached_;
  const Duration promised = feed.duration().value_or(reached);
  const bool is_retimed = spec_.forced_rate().numerator > 0;
  const Duration tolerance = std::chrono::milliseconds(feed.sound_tracks() > 0 ? 1000 : 250);
  if (!is_retimed && promised - reached > std::min<Duration>(promised / 4, tolerance)) {
    context_.warn(
        spec_.label(),
        fmt::format("its video ends at {:.1f} s of {:.1f} s; it may be damaged or cut short",
                    to_seconds(reached), to_seconds(promised)));
  }
}

}  // namespace edgepipe
