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
    Objects objects;
  };

  /// A line that cannot be used. The next call goes on after it.
  class BadLine : public Error {
   public:
    using Error::Error;
  };

  /// If it `waits`, `next` gives nothing only at the end, or once `stop` is requested.
  ObjectLines(std::filesystem::path path, bool waits, std::stop_token stop);

  std::optional<Line> next();

  /// Throws `BadLine` for the latest one.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  std::optional<std::size_t> read_more();
  std::optional<std::string> next_text();

  std::filesystem::path path_;
  bool waits_;
  std::stop_token stop_;
  std::optional<StreamReader> reader_;
  std::string unread_;
  std::int64_t number_ = 0;
  bool is_in_long_line_ = false;
};

}  // namespace edgepipe
