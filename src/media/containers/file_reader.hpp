#pragma once

#include <stop_token>

#include "media/av/library.hpp"
#include "media/containers/byte_file.hpp"

namespace edgepipe {

/// A file that libavformat has opened. Nothing in it can have another file or an address opened.
class FileReader {
 public:
  /// Throws an `Error` that says why it is no video.
  FileReader(const std::filesystem::path& path, std::stop_token stop);

  AVFormatContext& format() const { return *context_; }
  const ByteFile& bytes() const { return file_; }

  /// By libavformat's first name for it: "mov", "matroska".
  bool is(std::string_view container) const;

  /// These are often joined end to end, and their times then start anew.
  bool is_mpeg_stream() const { return is("mpegts") || is("mpeg"); }

  /// The next of any stream; null at the end.
  av::Ptr<AVPacket> read();

  /// Demuxers skip damage, and tell only their log. These are where in the file this one last had a
  /// doubt, and where it last failed; or -1.
  std::int64_t doubted_at() const { return doubted_at_; }
  std::int64_t failed_at() const { return failed_at_; }

 private:
  int read_bytes(std::uint8_t* data, int size);
  void open(const std::filesystem::path& path);
  int listening(const std::function<int()>& call);

  ByteFile file_;
  std::vector<Patch> patches_;
  std::stop_token stop_;
  std::uint64_t position_ = 0;
  std::int64_t doubted_at_ = -1;
  std::int64_t failed_at_ = -1;
  av::Ptr<AVIOContext> io_;
  av::Ptr<AVFormatContext> context_;
};

}  // namespace edgepipe
