#include "base/text_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

std::string read_bytes(const std::filesystem::path& file, std::size_t max_bytes,
                       const std::string& kind) {
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(cannot_read(file.string(), cause));
  };
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error) refuse(error == std::errc::not_supported ? "it is not a plain file" : error.message());
  if (size > max_bytes)
    refuse(fmt::format("it is larger than {}, the limit for {}", byte_size(max_bytes), kind));
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary)
           .read(bytes.data(), static_cast<std::streamsize>(size))) {
    refuse(system_message(errno));
  }
  return bytes;
}

std::string from_utf16(const std::string& bytes) {
  const std::size_t low = bytes[0] == '\xff' ? 0 : 1;
  std::string text;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    const bool is_ascii = bytes[i + 1 - low] == 0 && (bytes[i + low] & 0x80) == 0;
    text += is_ascii ? bytes[i + low] : '?';
  }
  return text;
}

}  // namespace

std::string read_text_file(const std::filesystem::path& file, std::size_t max_bytes,
                           const std::string& kind) {
  std::string text = read_bytes(file, max_bytes, kind);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(text);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  std::erase(text, '\r');
  std::ranges::replace(text, '\t', ' ');
  return text;
}

}  // namespace edgepipe
