#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "media/sources/feed.hpp"

namespace edgepipe {

/// Whether a source came to its end, and what was wrong with it. Safe to use from several threads.
class FileEnding {
 public:
  FileEnding(const SourceSpec& spec, const MediaContext& context)
      : spec_(spec), context_(context) {}

  /// An error after which the frames that are on their way are still to be given.
  void note_error(const std::string& explanation);
  bool had_error() const;

  /// Where the latest frame ends, in the terms of the feed's duration.
  void note_progress(Duration position) { reached_ = position; }

  /// Empty if nothing is known to be wrong.
  std::string damage(const Feed& feed) const;

  /// Once the last frame has been read. It warns of what is only suspected.
  void conclude(const Feed& feed);

  /// Nothing before `conclude`; then the damage, or empty.
  std::optional<std::string> conclusion() const;

 private:
  void warn_of_losses(const Feed& feed) const;

  const SourceSpec& spec_;
  const MediaContext& context_;
  std::atomic<Duration> reached_{};

  mutable std::mutex mutex_;
  std::string error_;
  std::optional<std::string> conclusion_;
};

}  // namespace edgepipe
