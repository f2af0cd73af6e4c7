#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "base/time.hpp"

namespace edgepipe {

/// As a disk fills, the alarm comes first, then outputs without limits stop, and last those with
/// limits stop growing.
struct DiskSpace {
  std::uint64_t capacity = 0;  ///< Zero if the file system does not say.
  std::uint64_t free = 0;

  /// `growth` is the most that the output may yet add.
  bool is_nearly_full(std::uint64_t growth = UINT64_MAX) const;

  bool is_full_for(bool has_limits) const;
};

inline constexpr const char* kDiskIsNearlyFull = "the disk is nearly full; free some space";

/// The disk of a folder or file, which it asks a few times a second at most.
class DiskGauge {
 public:
  explicit DiskGauge(std::filesystem::path place) : place_(std::move(place)) {}

  /// `written` counts the caller's bytes, of which the disk has not been asked about the latest.
  DiskSpace read(std::uint64_t written);

 private:
  std::filesystem::path place_;
  Clock::time_point next_reading_;
  DiskSpace space_;
  std::uint64_t written_then_ = 0;
};

struct FileFacts {
  std::uint64_t bytes;
  Date written;
};

/// Nothing unless it is a plain file, and no link to one.
std::optional<FileFacts> facts_of(const std::string& path);

/// The room of a deleted file, given back to the disk only as it is needed, so that no other
/// writer gets it.
class HeldRoom {
 public:
  HeldRoom() = default;
  HeldRoom(const HeldRoom&) = delete;
  HeldRoom& operator=(const HeldRoom&) = delete;
  ~HeldRoom() { shrink_to(0); }

  /// Deletes the file as `std::filesystem::remove` does, and holds its room in place of any other.
  /// It holds nothing of a file that has another name or a reader, since those need its contents.
  bool remove(const std::filesystem::path& file, std::error_code& error);

  /// It may hold a little less afterwards.
  void shrink_to(std::uint64_t bytes);

 private:
  int file_ = -1;
  std::uint64_t bytes_ = 0;
};

}  // namespace edgepipe
