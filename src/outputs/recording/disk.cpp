#include "outputs/recording/disk.hpp"

#include <algorithm>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace edgepipe {
namespace {

constexpr std::uint64_t kMostReservedBytes = 256'000'000;
constexpr std::uint64_t kEarliestAlarmBytes = 10'000'000'000;
constexpr std::chrono::milliseconds kReadingInterval{100};

/// Covers whole blocks, and spares the disk a call for each packet.
constexpr std::uint64_t kReleasedAhead = 65536;

std::uint64_t reserve_of(const DiskSpace& disk) {
  return std::min(disk.capacity / 10, kMostReservedBytes);
}

}  // namespace

bool DiskSpace::is_nearly_full(std::uint64_t growth) const {
  const std::uint64_t least = 3 * reserve_of(*this);
  return free < least ||
         (free < std::min(capacity / 10, kEarliestAlarmBytes) && free - least < growth);
}

bool DiskSpace::is_full_for(bool has_limits) const {
  return free < (has_limits ? 1 : 2) * reserve_of(*this);
}

DiskSpace DiskGauge::read(std::uint64_t written) {
  if (is_due(next_reading_, kReadingInterval)) {
    std::error_code error;  // A write will name the cause.
    const std::filesystem::space_info asked = space(place_, error);
    space_ = error ? DiskSpace{} : DiskSpace{asked.capacity, asked.available};
    written_then_ = written;
  }
  const std::uint64_t since = written - std::min(written, written_then_);
  return {space_.capacity, space_.free - std::min(space_.free, since)};
}

std::optional<FileFacts> facts_of(const std::string& path) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
  return FileFacts{
      static_cast<std::uint64_t>(facts.st_size),
      Date(std::chrono::seconds(facts.st_mtim.tv_sec) + Duration(facts.st_mtim.tv_nsec))};
}

bool HeldRoom::remove(const std::filesystem::path& file, std::error_code& error) {
  shrink_to(0);
  file_ = open(file.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  const bool removed = std::filesystem::remove(file, error);
  struct stat facts{};
  // Only a file's sole user gets a lease. Nobody can break it, now that the name is gone.
  const bool is_ours = removed && fstat(file_, &facts) == 0 && facts.st_nlink == 0 &&
                       fcntl(file_, F_SETLEASE, F_WRLCK) == 0;
  if (!is_ours) {
    shrink_to(0);
    return removed;
  }
  fcntl(file_, F_SETLEASE, F_UNLCK);
  bytes_ = facts.st_size;
  return true;
}

void HeldRoom::shrink_to(std::uint64_t bytes) {
  if (file_ < 0 || bytes >= bytes_ + kReleasedAhead) return;
  bytes_ = bytes - std::min(bytes, 2 * kReleasedAhead);
  if (bytes_ == 0 || ftruncate(file_, static_cast<off_t>(bytes_)) != 0) {
    close(std::exchange(file_, -1));
    bytes_ = 0;
  }
}

}  // namespace edgepipe
