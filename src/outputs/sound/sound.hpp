#pragma once

#include <memory>
#include <vector>

#include "outputs/files/muxer.hpp"
#include "outputs/output.hpp"
#include "outputs/sound/track_reader.hpp"

namespace edgepipe {

/// Takes a file's sound into one output, beside its frames. All times are theirs. For one thread at
/// a time.
class Sound {
 public:
  /// Opens the tracks. One that can be neither copied nor converted is left out with a warning.
  /// `origin` is that of the frames' times.
  Sound(const SoundSource& source, VideoTarget output, Duration origin,
        const std::stop_token& stop);

  /// Adds its tracks, and a shift by as long as they play before the first frame.
  void add_to(Muxer::Setting& setting) const;

  /// Writes all that has ended by then.
  void write_until(Muxer& muxer, Duration time);

  /// The sound ends with the video, unless that has come to its own end.
  void finish(Muxer& muxer, Duration video_end);

  /// "AAC, copied"
  std::string description() const;

 private:
  struct Track {
    std::unique_ptr<TrackReader> reader;
    std::string description;
    av::Ptr<AVPacket> next;  ///< On the file's own timeline. Null once it has ended.
    bool has_begun = false;
  };

  std::optional<Track> open(int index, const std::stop_token& stop) const;

  /// The one whose next packet is the earliest; null if all have ended.
  Track* earliest();

  void write_next(Muxer& muxer, Track& track);
  void warn(const std::string& text) const;

  SoundSource source_;
  VideoTarget output_;
  Duration origin_;
  Duration lead_{};
  std::vector<Track> tracks_;
};

}  // namespace edgepipe
