#include "media/containers/byte_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

std::uint64_t size_of_open_file(int descriptor) {
  struct stat facts{};
  return fstat(descriptor, &facts) == 0 ? facts.st_size : 0;
}

}  // namespace

ByteFile::ByteFile(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      size_(size_of_open_file(descriptor_)) {}

ByteFile::~ByteFile() { close(descriptor_); }

std::ptrdiff_t ByteFile::read(std::uint64_t offset, void* to, std::size_t bytes) const {
  return offset < size_ ? pread(descriptor_, to, bytes, static_cast<off_t>(offset)) : 0;
}

std::string ByteFile::text(std::uint64_t offset, std::size_t bytes) const {
  std::string text(bytes, '\0');
  read(offset, text.data(), bytes);
  return text;
}

std::uint64_t ByteFile::number(std::uint64_t offset, std::size_t bytes, ByteOrder order) const {
  return number_of(text(offset, bytes), order);
}

std::uint64_t number_of(std::string_view digits, ByteOrder order) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const char digit = digits[order == ByteOrder::big ? i : digits.size() - 1 - i];
    value = value << 8U | static_cast<std::uint8_t>(digit);
  }
  return value;
}

std::string big_endian(std::uint64_t value, std::size_t bytes) {
  std::string digits(bytes, '\0');
  for (std::size_t i = bytes; i-- > 0; value >>= 8U) digits[i] = static_cast<char>(value);
  return digits;
}

void apply_patches(const std::filesystem::path& path, const std::vector<Patch>& patches) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  struct stat facts{};
  const auto keep_date = [&] {
    const std::array<timespec, 2> dates{facts.st_atim, facts.st_mtim};
    return futimens(file, dates.data()) == 0;
  };
  const auto write = [&](const Patch& patch) {
    return pwrite(file, patch.bytes.data(), patch.bytes.size(), static_cast<off_t>(patch.offset)) ==
           std::ssize(patch.bytes);
  };
  // Only its owner may set the date, and a recording's age goes by that. So this is tried first.
  const bool is_done = file >= 0 && fstat(file, &facts) == 0 && keep_date() &&
                       std::ranges::all_of(patches, write) && keep_date() && fsync(file) == 0;
  const int cause = errno;
  close(file);
  if (!is_done) throw Error(cannot_write(path.string(), system_message(cause)));
}

}  // namespace edgepipe
