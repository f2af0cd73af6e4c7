#pragma once

#include <cstdint>
#include <filesystem>

#include "base/format.hpp"

namespace edgepipe {

/// A file of a recording that has gone ahead of its `max_age`.
struct Deletion {
  enum class Cause { max_disk, disk_full };

  std::filesystem::path file;
  std::uint64_t bytes;
  Cause cause;
};

template <>
inline constexpr std::array<std::string_view, 2> kNames<Deletion::Cause>{"max_disk", "disk_full"};

}  // namespace edgepipe
