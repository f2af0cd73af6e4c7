#pragma once

#include <filesystem>

#include "base/pending_file.hpp"
#include "media/packet.hpp"
#include "outputs/files/muxer.hpp"
#include "outputs/output.hpp"

namespace edgepipe {

/// One file of a recording. It plays from the moment that it has its name.
class Segment {
 public:
  /// `first` is a keyframe, and is yet to be written.
  Segment(const std::filesystem::path& path, const VideoTarget& target, const Packet& first,
          bool overwrite);

  const std::filesystem::path& path() const { return path_; }
  Duration start() const { return start_; }

  /// A little more than the file will have, if it ends now.
  std::uint64_t bytes() const { return muxer_.written_bytes() + unwritten_bytes_ + index_bytes_; }
  static std::uint64_t bytes_for(const Packet& packet);

  /// Whether the packet is of the same picture format.
  bool can_hold(const Packet& packet) const;

  /// Whether somebody has removed it, so that what is written from now on would be lost.
  bool was_deleted() const { return file_.was_deleted(); }

  void write(const Packet& packet);
  void finish();

 private:
  std::filesystem::path path_;
  std::shared_ptr<GstCaps> caps_;
  Duration start_;
  std::uint64_t unwritten_bytes_ = 0;
  std::uint64_t index_bytes_ = 4096;  ///< What ends the file.
  PendingFile file_;
  Muxer muxer_;
};

}  // namespace edgepipe
