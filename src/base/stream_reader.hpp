#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

namespace edgepipe {

/// Reads a file or a pipe from start to end. A pipe may take any time, until `stop` is requested.
/// Each function throws an `Error` for that, and for what the system reports.
class StreamReader {
 public:
  StreamReader(const std::filesystem::path& path, std::stop_token stop);
  StreamReader(const StreamReader&) = delete;
  StreamReader& operator=(const StreamReader&) = delete;
  ~StreamReader();

  /// Takes what has come. Returns zero at the end, and nothing if there is none yet, for which it
  /// `waits` only a moment.
  std::optional<std::size_t> read_some(void* to, std::size_t bytes, bool waits);

  /// Returns how many bytes came: fewer only at the end.
  std::size_t read(void* to, std::size_t bytes);

  /// With its line feed, unless the stream ends first, or it is too long to be a header.
  std::string read_line();

 private:
  int descriptor_;
  std::stop_token stop_;
};

}  // namespace edgepipe
