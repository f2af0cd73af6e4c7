#pragma once

#include <deque>

#include "media/containers/demuxer.hpp"
#include "media/packet.hpp"

namespace edgepipe {

/// Gives a part of a recorded file as packets, with times from its first frame. The part begins at
/// the last keyframe that is not after `from`, and ends as soon after `to` as it can.
class PacketReader {
 public:
  /// Throws `Error`.
  PacketReader(const std::filesystem::path& path, Duration from = {},
               Duration to = Duration::max());

  /// Packets can share a file if this is equal.
  const std::string& kind() const { return kind_; }

  PlaneShape size() const;

  std::optional<Packet> next();

  /// Whether frames that it should have given were damaged.
  bool has_lost_frames() const { return has_lost_frames_; }

  /// Whether it has met an end that is broken off, as that of a file which is being written is.
  bool is_cut_off() const { return is_cut_off_; }

 private:
  void describe();
  std::optional<Packet> read();
  void find_start(Duration from);

  Demuxer demuxer_;
  Duration to_;
  Duration origin_{};
  std::string kind_;
  std::shared_ptr<GstCaps> caps_;
  av::Ptr<AVBSFContext> to_byte_stream_;
  std::deque<Packet> ahead_;
  Duration first_{};
  Duration newest_{};
  Duration newest_end_{};
  bool is_cut_off_ = false;
  bool has_lost_frames_ = false;
};

}  // namespace edgepipe
