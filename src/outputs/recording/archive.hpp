#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/results.hpp"
#include "base/time.hpp"
#include "outputs/recording/disk.hpp"
#include "outputs/recording/name_lock.hpp"
#include "outputs/recording/trade_note.hpp"

namespace edgepipe {

/// The finished files of one recording: their sizes and ages, and which of them must go. Ages run
/// on the monotonic clock, from the files' dates when they were first seen. Safe to use from
/// several threads.
class Archive {
 public:
  struct Rules {
    std::optional<std::uint64_t> max_disk;
    std::optional<Duration> max_age;
    bool may_delete = true;  ///< If not, it stops at its limits.
    std::function<void(const Deletion&)> on_early_deletion = {};

    bool has_limits() const { return max_disk || max_age; }
  };

  struct Usage {
    std::uint64_t bytes = 0;
    std::int64_t files_deleted = 0;
    std::string alarm;
  };

  /// Gives the disk's state, knowing how many bytes the archive has been given.
  using Gauge = std::function<DiskSpace(std::uint64_t)>;

  /// One for each path, for as long as the process lives: it alone knows the files' true ages.
  static std::shared_ptr<Archive> of(const std::filesystem::path& path);

  /// `path` is the output's. Without a gauge, it asks the folder's own disk.
  explicit Archive(std::filesystem::path path, Gauge gauge = {});

  const FileNames& names() const { return names_; }

  /// Makes the folder, and takes note of files that others have added or removed. Whoever goes on
  /// to write or delete keeps the lock.
  std::shared_ptr<NameLock> survey();

  /// Any one that is named by its place in a file; empty if there is none.
  std::filesystem::path find_clip_of_file();

  void add(const std::filesystem::path& finished);

  /// Deletes what the rules ask for, given a file under way that is about to have `pending_bytes`.
  /// On a full disk, that is as much as it records and no more. Throws if it must not grow.
  void make_room(const Rules& rules, std::uint64_t pending_bytes);

  /// Of those that are named by date; empty if there is none.
  std::string last_name();

  /// Only deletes those up to that name that are past that age. Returns whether any is left.
  bool expire(Duration max_age, const std::string& last_name);

  /// When nothing is being recorded any more.
  void release_room();

  /// A file must stay a small part of what there is room for, since only whole ones are deleted.
  std::uint64_t largest_file(const Rules& rules);

  /// Never waits for the disk.
  Usage usage() const;

 private:
  struct File {
    std::string name;
    std::uint64_t bytes;
    Date date;
    Clock::time_point ended;
    enum class Age { read, unknown, measured } age;  ///< Unknown while its date is in the future.
    bool cannot_be_deleted = false;                  ///< Until the next survey.
  };
  using Files = std::deque<File>;

  void note(const std::string& name, File::Age age, Clock::time_point now);
  void put_in_order();
  std::uint64_t unused_room() const;
  void follow_the_date();
  void delete_expired(const Rules& rules);
  void keep_to_max_disk(const Rules& rules, std::uint64_t pending_bytes);
  void trade_for_room(const Rules& rules, std::uint64_t before, std::uint64_t after);
  Files::iterator oldest_deletable(const Rules& rules);

  /// Returns the bytes that it has freed. There is no cause if it has expired.
  std::uint64_t remove(const Files::iterator& file, const Rules& rules,
                       std::optional<Deletion::Cause> cause);

  void publish(std::uint64_t bytes, const std::string& alarm);
  [[noreturn]] void fail(const std::string& cause) const;

  FileNames names_;

  std::mutex files_mutex_;
  Gauge gauge_;
  std::weak_ptr<NameLock> lock_;
  Files files_;  ///< The oldest first.
  std::uint64_t stored_bytes_ = 0;
  Duration date_offset_;     ///< The date, less the monotonic clock.
  std::string undeletable_;  ///< The alarm for such a file.

  // These count all the bytes that this process has recorded.
  std::uint64_t finished_bytes_ = 0;
  std::uint64_t recorded_bytes_ = 0;  ///< With the file under way.
  std::uint64_t traded_until_ = 0;    ///< Old files have made room for this many.
  HeldRoom held_room_;
  TradeNote trade_note_{names_};

  mutable std::mutex usage_mutex_;
  Usage usage_;
};

}  // namespace edgepipe
