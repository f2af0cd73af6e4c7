#include "base/text_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <memory>

#include <fmt/core.h>
#include <glib.h>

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

std::string from_utf16(const std::string& bytes, const std::filesystem::path& file) {
  gsize length = 0;
  const std::unique_ptr<char, decltype(&g_free)> text(
      g_convert(bytes.data(), std::ssize(bytes), "UTF-8", "UTF-16", nullptr, &length, nullptr),
      g_free);
  if (!text)
    throw UsageError(cannot_read(file.string(), "its UTF-16 is damaged; save it again as UTF-8"));
  return {text.get(), length};
}

}  // namespace

std::string read_text_file(const std::filesystem::path& file, std::size_t max_bytes,
                           const std::string& kind) {
  std::string text = read_bytes(file, max_bytes, kind);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(text, file);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  std::erase(text, '\r');
  std::ranges::replace(text, '\t', ' ');
  return text;
}

}  // namespace edgepipe
