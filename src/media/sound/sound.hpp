#pragma once

#include <array>
#include <memory>
#include <vector>

#include "media/files/mp4_edits.hpp"
#include "media/output.hpp"
#include "media/outputs/sender.hpp"
#include "media/sound/track_reader.hpp"

namespace edgepipe {

/// Takes a file's sound into one output, beside its frames. For the thread that writes those; all
/// times are theirs.
class Sound {
 public:
  /// Opens the tracks. One that can be neither copied nor converted is left out with a warning.
  /// `origin` is that of the frames' times.
  Sound(const SoundSource& source, const OutputTarget& output, Duration origin,
        const std::stop_token& stop);

  /// How long the sound plays before the first frame.
  Duration lead() const { return lead_; }

  /// Before the sender starts.
  void attach(gst::Sender& sender, GstElement* muxer);

  /// Never waits for the muxer, which itself waits until it has sound for the frames that it has.
  void keep_ahead_of(Duration time);

  /// The sound ends with the video, unless that has come to its own end.
  void finish(Duration video_end);

  /// After `finish`.
  std::vector<mp4::Extent> extents() const;

  /// "MPEG-4 AAC, copied"
  std::string description() const;

 private:
  struct Track {
    std::unique_ptr<TrackReader> reader;
    std::string description = {};
    std::optional<TrackReader::Piece> next = {};
    Duration first{};   ///< The start of its first piece.
    Duration hidden{};  ///< Its packets go to the muxer this much later.
    /// The starts of the last few that were pushed, oldest first, as the muxer sees them. mp4mux
    /// takes the packet after a pause long before its time, and then waits for the next.
    std::array<Duration, 4> pushed{};
    Duration end{};
    GstElement* entry = nullptr;
    std::shared_ptr<std::atomic<Duration>> cut =
        std::make_shared<std::atomic<Duration>>(Duration::max());
  };

  std::optional<Track> open(const Container& file, int index, const std::stop_token& stop) const;
  void skip_to_excerpt(Track& track) const;
  void push_until(Track& track, Duration time);
  void warn(const std::string& text) const;

  SoundSource source_;
  std::string label_;
  OutputKind kind_;
  Duration origin_;
  Duration lead_{};
  std::optional<Duration> cut_;
  std::vector<Track> tracks_;
};

}  // namespace edgepipe
