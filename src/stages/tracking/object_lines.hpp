#pragma once

#include <optional>

#include "base/error.hpp"
#include "base/results.hpp"
#include "base/stream_reader.hpp"

namespace edgepipe {

/// Reads the lines that a `.jsonl` output makes of objects, from a file or a named pipe.
class ObjectLines {
 public:
  struct Line {
    std::int64_t frame;
    ResultValue found;  ///< Objects, or a failure.
  };

  /// A line that cannot be read or used. The next call goes on after it.
  class BadLine : public Error {
   public:
    using Error::Error;
  };

  /// If it `waits`, `next` gives nothing only at the end, or once `stop` is requested. Otherwise
  /// the file may also come later, or be replaced.
  ObjectLines(std::filesystem::path path, bool waits, std::stop_token stop);

  std::optional<Line> next();

  bool is_pipe() const { return is_pipe_; }

  /// Throws `BadLine` for the latest one.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  /// Returns whether there is a file, and it is not the one that was being read.
  bool open_if_new();

  std::optional<std::size_t> read_more();
  std::optional<std::string> next_text();

  std::filesystem::path path_;
  bool waits_;
  std::stop_token stop_;
  std::optional<StreamReader> reader_;
  std::uint64_t inode_ = 0;
  bool is_pipe_ = false;
  std::int64_t bytes_read_ = 0;
  std::string unread_;
  std::int64_t number_ = 0;
  bool is_in_long_line_ = false;
};

}  // namespace edgepipe
