#pragma once

#include <deque>

#include "media/av/keyframes.hpp"
#include "media/containers/demuxer.hpp"
#include "media/packet.hpp"

namespace edgepipe {

/// Gives a part of a file's H.264 or H.265 as packets, with times from its first one.
class PacketReader {
 public:
  /// Throws `Error`.
  explicit PacketReader(const std::filesystem::path& path);

  /// Once, before `next`. The part begins at the last keyframe that is not after `from`, and ends
  /// as soon after `to` as it can.
  void select(Duration from = {}, Duration to = Duration::max());

  /// What its times count from, on the file's own timeline.
  Duration origin() const { return origin_; }

  /// Valid until `select`.
  const Demuxer& demuxer() const { return demuxer_; }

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
  av::HeaderRepeater headers_;
  Duration to_ = Duration::max();
  Duration origin_{};
  std::string kind_;
  std::shared_ptr<GstCaps> caps_;
  av::Ptr<AVBSFContext> to_byte_stream_;
  std::deque<Packet> ahead_;
  Duration first_{};
  Duration newest_{};
  Duration newest_end_{};
  bool has_ended_ = false;
  bool is_cut_off_ = false;
  bool has_lost_frames_ = false;
};

}  // namespace edgepipe
