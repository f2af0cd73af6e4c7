#pragma once

#include <filesystem>

#include "base/pending_file.hpp"
#include "media/packet.hpp"
#include "outputs/files/video_writer.hpp"
#include "outputs/output.hpp"

namespace edgepipe {

/// One file of a recording. It plays from the moment that it has its name.
class Segment {
 public:
  /// `first` is a keyframe, and is yet to be written.
  Segment(const std::filesystem::path& path, const VideoTarget& target, const Packet& first,
          bool overwrite, VideoWriter::Setting setting);

  const std::filesystem::path& path() const { return path_; }
  Duration start() const { return first_.start; }

  /// A little more than the file will have, if it ends now.
  std::uint64_t bytes() const { return writer_.written_bytes() + unwritten_bytes_ + index_bytes_; }
  static std::uint64_t bytes_for(const Packet& packet);

  /// Whether the packet is of the same picture format.
  bool can_hold(const Packet& packet) const { return packet.has_format_of(first_); }

  /// Whether somebody has removed it, so that what is written from now on would be lost.
  bool was_deleted() const { return file_.was_deleted(); }

  std::string sound() const { return writer_.sound(); }

  void write(const Packet& packet);
  void finish();

 private:
  std::filesystem::path path_;
  Packet first_;
  std::uint64_t unwritten_bytes_ = 0;
  std::uint64_t index_bytes_ = 4096;  ///< What ends the file.
  PendingFile file_;
  VideoWriter writer_;
};

}  // namespace edgepipe
