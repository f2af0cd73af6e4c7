#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace edgepipe {

enum class ByteOrder { big, little };

/// Bytes to take the place of as many in a file.
struct Patch {
  std::uint64_t offset;
  std::string bytes;
};

std::uint64_t number_of(std::string_view digits, ByteOrder order = ByteOrder::big);
std::string big_endian(std::uint64_t value, std::size_t bytes);

/// In place, so that it needs no free space. The file keeps its date. Throws an error that names
/// it.
void apply_patches(const std::filesystem::path& path, const std::vector<Patch>& patches);

/// Reads a file's fields wherever they lie. What is past its end, or cannot be read, is zeros.
class ByteFile {
 public:
  explicit ByteFile(const std::filesystem::path& path);
  ByteFile(const ByteFile&) = delete;
  ByteFile& operator=(const ByteFile&) = delete;
  ~ByteFile();

  std::uint64_t size() const { return size_; }

  /// As `pread` does.
  std::ptrdiff_t read(std::uint64_t offset, void* to, std::size_t bytes) const;

  std::string text(std::uint64_t offset, std::size_t bytes) const;
  std::uint64_t number(std::uint64_t offset, std::size_t bytes,
                       ByteOrder order = ByteOrder::big) const;

 private:
  int descriptor_;
  std::uint64_t size_;
};

}  // namespace edgepipe
