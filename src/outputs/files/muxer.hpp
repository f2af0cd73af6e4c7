#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "base/pending_file.hpp"
#include "media/av/file_writer.hpp"
#include "media/packet.hpp"
#include "outputs/output.hpp"

namespace edgepipe {

enum class Container { mp4, mkv, ts };

template <>
inline constexpr std::array<std::string_view, 3> kNames<Container>{"mp4", "mkv", "ts"};

struct VideoTarget {
  Container container;
  std::string label;
};

/// Writes packets to an MP4, Matroska or MPEG-TS file, through libavformat. The same packets always
/// give the same bytes. For one thread at a time.
class Muxer {
 public:
  struct SoundTrack {
    const AVCodecParameters* codec;
    std::string language = {};  ///< An ISO 639 code.
  };

  struct Setting {
    /// The file gets its name as soon as it plays, and then plays wherever it is cut off.
    bool survives_kill = false;

    Duration shift = {};        ///< Added to all times. Only MP4 can hide what is then below zero.
    std::stop_token stop = {};  ///< Ends a wait for a pipe's reader.
    FileTags tags = {};
    std::vector<SoundTrack> sound = {};
    bool has_camera_sound = false;   ///< In place of those: the sound that its packets bring.
    std::optional<Date> start = {};  ///< Of a recording's first frame.
  };

  /// The video starts with `keyframe`, which is yet to be written; null if there is no video. This
  /// and the rest throw errors that name the target.
  Muxer(PendingFile& file, const VideoTarget& target, const Packet* keyframe, Setting setting);

  /// It appends to the string, as to a pipe.
  Muxer(std::string& bytes, const VideoTarget& target, const Packet& keyframe, Setting setting);

  /// Whether the container takes sound that starts so, headers and all.
  static bool takes(const VideoTarget& target, const AVCodecParameters& codec,
                    const AVPacket& first);

  // In the order in which the file is to have them.
  void write(const Packet& frame);
  void write_sound(std::size_t track, av::Ptr<AVPacket> packet);

  void finish();

  /// What has reached a file that survives a kill.
  std::uint64_t written_bytes() const { return writer_.written(); }

  /// What `start` was, if a file has it.
  static std::optional<Date> start_of(const AVFormatContext& file);

 private:
  template <typename Work>
  void naming_the_target(const Work& work) const;

  void open(const Packet* keyframe);
  void add_sound(const SoundTrack& track);
  void write_header();
  void send(AVPacket& packet);
  void shorten_pause_before(Duration time, AVRational tick);
  void secure();

  PendingFile* file_ = nullptr;
  std::string label_;
  Container container_;
  Setting setting_;
  av::FileWriter writer_;
  av::Ptr<AVFormatContext> context_;
  std::vector<std::int64_t> last_decoded_;  ///< Of each track, in its ticks.
  std::optional<Duration> newest_;          ///< Of the frames so far.
  std::map<Duration, Duration> pauses_;     ///< From each time on, so much is left out.
  std::uint64_t header_bytes_ = 0;
  Clock::time_point next_write_back_;
};

}  // namespace edgepipe
