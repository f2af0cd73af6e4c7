#pragma once

#include "outputs/files/muxer.hpp"
#include "outputs/sound/sound.hpp"

namespace edgepipe {

/// Writes a stretch of packets to one file, with the sound of their camera or file.
class VideoWriter {
 public:
  struct Setting {
    Muxer::Setting muxing;
    std::optional<SoundSource> file_sound = {};
    Duration origin = {};  ///< Of the packets' times, on that file's own timeline.

    /// Whether its times begin at the first packet, and not at the source's first frame.
    bool starts_anew = false;
  };

  /// `first` is a keyframe, and is yet to be written.
  VideoWriter(PendingFile& file, const VideoTarget& target, const Packet& first, Setting setting);

  void write(const Packet& packet);
  void finish();

  std::uint64_t written_bytes() const { return muxer_->written_bytes(); }

  /// "AAC, copied"; empty unless it has a file's sound.
  std::string sound() const { return sound_ ? sound_->description() : ""; }

 private:
  Duration zero_{};
  Duration end_{};
  std::optional<Sound> sound_;
  std::unique_ptr<Muxer> muxer_;
};

}  // namespace edgepipe
