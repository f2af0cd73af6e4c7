#include "outputs/recording/archive.hpp"

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

using std::chrono::system_clock;

constexpr std::uint64_t kLargestFileBytes = 3'000'000'000;  // FAT ends at 4 GiB.
constexpr int kLeastFiles = 8;
constexpr std::chrono::seconds kLeastDateStep{5};

Duration date_offset() {
  return system_clock::now().time_since_epoch() - Clock::now().time_since_epoch();
}

}  // namespace

std::shared_ptr<Archive> Archive::of(const fs::path& path) {
  static std::mutex mutex;
  static std::map<fs::path, std::shared_ptr<Archive>> archives;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Archive>& archive = archives[fs::absolute(path).lexically_normal()];
  if (!archive) archive = std::make_shared<Archive>(path);
  return archive;
}

Archive::Archive(fs::path path, Gauge gauge)
    : names_(std::move(path)), gauge_(std::move(gauge)), date_offset_(date_offset()) {
  if (!gauge_) gauge_ = std::bind_front(&DiskGauge::read, DiskGauge(names_.folder()));
}

fs::path Archive::find_clip_of_file() {
  const std::scoped_lock lock(files_mutex_);
  for (const File& file : files_) {
    if (!names_.is_dated(file.name)) return names_.folder() / file.name;
  }
  return {};
}

std::shared_ptr<NameLock> Archive::survey() {
  const fs::path& folder = names_.folder();
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) fail(write_failure(error.value()));

  const std::scoped_lock lock(files_mutex_);
  std::shared_ptr<NameLock> name_lock = lock_.lock();
  if (!name_lock || !name_lock->is_on(folder))
    lock_ = name_lock = std::make_shared<NameLock>(names_);
  std::set<std::string> unknown;
  error = names_.list_folder([&](std::string_view name) {
    if (names_.is_own(name)) unknown.emplace(name);
    if (const std::uint64_t traded = trade_note_.take_over(name); traded != 0)
      traded_until_ = recorded_bytes_ + traded;
  });
  if (error) fail(write_failure(error.value()));
  std::erase_if(files_, [&](const File& file) { return unknown.erase(file.name) == 0; });
  if (std::ranges::none_of(files_, &File::cannot_be_deleted)) undeletable_.clear();
  for (File& file : files_) file.cannot_be_deleted = false;
  const Clock::time_point now = Clock::now();
  for (const std::string& name : unknown) note(name, File::Age::unknown, now);
  put_in_order();
  return name_lock;
}

void Archive::add(const fs::path& finished) {
  const std::scoped_lock lock(files_mutex_);
  std::erase_if(files_, [&](const File& file) { return file.name == finished.filename(); });
  const std::size_t before = files_.size();
  note(finished.filename(), File::Age::measured, Clock::now());
  if (files_.size() > before) finished_bytes_ += files_.back().bytes;
  recorded_bytes_ = finished_bytes_;
  put_in_order();
}

void Archive::note(const std::string& name, File::Age age, Clock::time_point now) {
  if (const std::optional facts = facts_of(names_.folder().string() + '/' + name))
    files_.push_back({name, facts->bytes, facts->written, now, age});
}

void Archive::put_in_order() {
  const Date now = system_clock::now();
  const Clock::time_point monotonic_now = Clock::now();
  stored_bytes_ = 0;
  for (File& file : files_) {
    stored_bytes_ += file.bytes;
    // A board without a battery starts in 1970, and learns the date later.
    if (file.age != File::Age::unknown || file.date > now) continue;
    file.ended = std::min(file.ended, monotonic_now - (now - file.date));
    file.age = File::Age::read;
  }
  std::ranges::sort(files_, {}, [](const File& file) { return std::pair(file.ended, file.date); });
}

/// When the clock is set, files that were dated by it get dates that tell the next process their
/// true age.
void Archive::follow_the_date() {
  const Duration offset = date_offset();
  if (std::chrono::abs(offset - std::exchange(date_offset_, offset)) < kLeastDateStep) return;
  for (File& file : files_) {
    if (file.age != File::Age::measured) continue;
    file.date = Date(file.ended.time_since_epoch() + offset);
    std::error_code ignored;
    fs::last_write_time(names_.folder() / file.name, std::chrono::file_clock::from_sys(file.date),
                        ignored);
  }
  put_in_order();
}

void Archive::make_room(const Rules& rules, std::uint64_t pending_bytes) {
  const std::scoped_lock lock(files_mutex_);
  delete_expired(rules);
  keep_to_max_disk(rules, pending_bytes);

  const std::uint64_t before = std::exchange(recorded_bytes_, finished_bytes_ + pending_bytes);
  const DiskSpace disk = gauge_(recorded_bytes_);
  const bool is_full = disk.is_full_for(rules.has_limits());
  if (is_full) trade_for_room(rules, before, recorded_bytes_);
  if (!disk.is_nearly_full()) traded_until_ = 0;
  const std::uint64_t unused = unused_room();
  held_room_.shrink_to(unused);
  trade_note_.set(unused, /*is_exact=*/false);

  const std::uint64_t bytes = stored_bytes_ + pending_bytes;
  const std::uint64_t most = std::max(bytes, rules.max_disk.value_or(UINT64_MAX));
  if (!disk.is_nearly_full(most - bytes)) return publish(bytes, undeletable_);
  publish(bytes, is_full || unused > 0
                     ? "the disk is full, so the oldest files are deleted to make "
                       "room for new ones; free some space"
                     : kDiskIsNearlyFull);
}

std::string Archive::last_name() {
  const std::scoped_lock lock(files_mutex_);
  std::string last;
  for (const File& file : files_) {
    if (names_.is_dated(file.name)) last = std::max(last, file.name);
  }
  return last;
}

bool Archive::expire(Duration max_age, const std::string& last_name) {
  const std::scoped_lock lock(files_mutex_);
  // The next survey finds the others again.
  std::erase_if(files_, [&](const File& file) {
    return file.name > last_name || !names_.is_dated(file.name);
  });
  put_in_order();
  delete_expired({{}, max_age});
  publish(stored_bytes_, undeletable_);
  return !files_.empty();
}

void Archive::release_room() {
  const std::scoped_lock lock(files_mutex_);
  held_room_.shrink_to(0);
  trade_note_.set(unused_room(), /*is_exact=*/true);
}

std::uint64_t Archive::unused_room() const {
  return traded_until_ - std::min(traded_until_, recorded_bytes_);
}

void Archive::delete_expired(const Rules& rules) {
  follow_the_date();
  while (rules.max_age) {
    const auto oldest = oldest_deletable(rules);
    if (oldest == files_.end() || Clock::now() - oldest->ended <= *rules.max_age) return;
    remove(oldest, rules, std::nullopt);
  }
}

void Archive::keep_to_max_disk(const Rules& rules, std::uint64_t pending_bytes) {
  while (rules.max_disk && stored_bytes_ + pending_bytes > *rules.max_disk) {
    if (const auto oldest = oldest_deletable(rules); oldest != files_.end()) {
      remove(oldest, rules, Deletion::Cause::max_disk);
      continue;
    }
    if (rules.may_delete) return;
    throw Error(fmt::format(
        "'{}' has reached its 'max_disk' of {}, so the run stops; a run on a file deletes nothing",
        names_.path().string(), byte_size(*rules.max_disk)));
  }
}

/// Only bytes that are new cost old ones. Those of a write that has failed stay paid for, so a disk
/// that others keep full takes no more than one file.
void Archive::trade_for_room(const Rules& rules, std::uint64_t before, std::uint64_t after) {
  if (!rules.has_limits()) {
    fail("the disk is full; free some space, or set 'max_disk' so that old files are deleted");
  }
  while (after > std::max(traded_until_, before)) {
    const auto oldest = oldest_deletable(rules);
    // The last file is worth more than the few seconds that would replace it.
    if (oldest == files_.end() || files_.size() == 1) fail("the disk is full; free some space");
    traded_until_ =
        std::max(traded_until_, before) + remove(oldest, rules, Deletion::Cause::disk_full);
  }
}

Archive::Files::iterator Archive::oldest_deletable(const Rules& rules) {
  return rules.may_delete ? std::ranges::find(files_, false, &File::cannot_be_deleted)
                          : files_.end();
}

std::uint64_t Archive::remove(const Files::iterator& file, const Rules& rules,
                              std::optional<Deletion::Cause> cause) {
  const fs::path path = names_.folder() / file->name;
  const std::uint64_t bytes = file->bytes;
  const bool is_traded = cause == Deletion::Cause::disk_full;
  std::error_code error;
  const bool removed = is_traded ? held_room_.remove(path, error) : fs::remove(path, error);
  if (error) {
    file->cannot_be_deleted = true;
    undeletable_ = fmt::format("cannot delete '{}': {}", file->name, error.message());
    return 0;
  }
  files_.erase(file);
  stored_bytes_ -= bytes;
  if (!removed) return 0;
  {
    const std::scoped_lock lock(usage_mutex_);
    ++usage_.files_deleted;
  }
  if (!cause) return bytes;
  (is_traded ? log::warning : log::note)(
      fmt::format("deleted '{}' ({}) {}", path.string(), byte_size(bytes),
                  is_traded ? "to make room on a full disk" : "to keep within 'max_disk'"));
  const std::string name = path.filename();
  if (rules.on_early_deletion)
    rules.on_early_deletion(
        {path, bytes, *cause,
         names_.is_dated(name) ? std::optional(names_.date_in(name)) : std::nullopt});
  return bytes;
}

std::uint64_t Archive::largest_file(const Rules& rules) {
  const std::scoped_lock lock(files_mutex_);
  const DiskSpace disk = gauge_(recorded_bytes_);
  const std::uint64_t room = std::min(rules.max_disk.value_or(UINT64_MAX),
                                      disk.capacity > 0 ? stored_bytes_ + disk.free : UINT64_MAX);
  return std::min(room / kLeastFiles, kLargestFileBytes);
}

void Archive::publish(std::uint64_t bytes, const std::string& alarm) {
  const std::scoped_lock lock(usage_mutex_);
  usage_.bytes = bytes;
  if (std::exchange(usage_.alarm, alarm) != alarm && !alarm.empty())
    log::warning(fmt::format("'{}': {}", names_.path().string(), alarm));
}

Archive::Usage Archive::usage() const {
  const std::scoped_lock lock(usage_mutex_);
  return usage_;
}

void Archive::fail(const std::string& cause) const {
  throw Error(fmt::format("cannot record to '{}': {}", names_.path().string(), cause));
}

}  // namespace edgepipe
