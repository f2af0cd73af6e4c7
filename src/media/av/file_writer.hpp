#pragma once

#include <stop_token>

#include "media/av/library.hpp"

namespace edgepipe::av {

/// Lets libavformat write to a file or a pipe that the caller keeps open, or to a string.
class FileWriter {
 public:
  /// `stop` ends a wait for a pipe's reader.
  FileWriter(int descriptor, std::stop_token stop);

  /// It appends to the string, which the caller may empty at any time.
  explicit FileWriter(std::string& bytes) : FileWriter(-1, {}) { string_ = &bytes; }

  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  AVIOContext* io() const { return io_.get(); }
  bool can_seek() const { return can_seek_; }

  /// Hands what is buffered to the kernel. Throws if this or any earlier write has failed.
  void flush();

  /// How many bytes the kernel has been given.
  std::uint64_t written() const { return written_; }

 private:
  int write(std::string_view bytes);
  bool wait_for_reader() const;

  int descriptor_;
  std::string* string_ = nullptr;
  bool can_seek_;
  std::stop_token stop_;
  std::uint64_t written_ = 0;
  Ptr<AVIOContext> io_;
};

}  // namespace edgepipe::av
