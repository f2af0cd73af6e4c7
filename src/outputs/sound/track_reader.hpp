#pragma once

#include "media/containers/demuxer.hpp"
#include "outputs/sound/converter.hpp"

namespace edgepipe {

/// One of a file's tracks of sound, packet by packet. It has a demuxer of its own, so that however
/// the file is interleaved, neither video nor sound can hold the other up. Its functions throw.
class TrackReader {
 public:
  /// It may leave out what comes before `wanted_from`.
  TrackReader(const std::filesystem::path& path, int track, std::optional<Duration> wanted_from,
              std::stop_token stop);

  /// Has it give AAC without the header that MPEG streams put before each packet.
  void strip_adts();

  /// Starts anew, and gives AAC in place of the file's own packets.
  void convert();

  /// On the file's own timeline, each later than the last. Null at the end.
  av::Ptr<AVPacket> read();

  /// Of the packets that it gives. It is complete once it has given one.
  const AVCodecParameters& codec() const { return *codec_; }

  /// Broadcasts change between stereo and surround, which a track of MP4 or Matroska cannot. To
  /// find that out, it reads up to this time, and then starts anew.
  bool keeps_its_form(Duration until);

  std::string language() const { return av::tag(demuxer_.track().metadata, "language"); }

  /// The first time at which some is missing, if any is so far.
  std::optional<Duration> first_loss() const { return first_loss_; }

 private:
  void start();
  av::Ptr<AVPacket> read_own();
  bool place_after(std::int64_t end, AVPacket& packet);

  Demuxer demuxer_;
  std::optional<Duration> wanted_from_;
  av::Ptr<AVCodecParameters> codec_;
  std::optional<SoundConverter> converter_;
  av::Ptr<AVBSFContext> adts_stripper_;
  bool has_read_ = false;
  bool has_stamps_ = true;
  bool was_one_late_ = false;
  std::int64_t repair_ = 0;          ///< Added to stamps that have started anew.
  std::optional<std::int64_t> end_;  ///< Of the latest packet.
  std::optional<Duration> first_loss_;
};

}  // namespace edgepipe
