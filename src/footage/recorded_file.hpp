#pragma once

#include "footage/footage.hpp"
#include "media/containers/packet_reader.hpp"
#include "outputs/sound/track_reader.hpp"

namespace edgepipe {

/// One file of a recording, as packets with their camera's sound. Its functions throw `Error`.
class RecordedFile {
 public:
  explicit RecordedFile(const DatedFile& file);

  /// Of its first frame, from which its packets' times count.
  Date start() const { return start_; }

  /// As far as that can be told without reading it.
  Date end() const { return end_; }

  bool has_camera_sound() const { return has_camera_sound_; }
  bool has_other_sound() const { return has_other_sound_; }
  const PacketReader& video() const { return video_; }

  /// Once, before `next`, as `PacketReader` does.
  void select(Date from, Date to);

  std::optional<Packet> next();

 private:
  std::string path_;
  PacketReader video_;
  Date start_;
  Date end_;
  bool has_camera_sound_ = false;
  bool has_other_sound_ = false;
  std::optional<TrackReader> sound_;
  av::Ptr<AVPacket> next_sound_;
};

}  // namespace edgepipe
