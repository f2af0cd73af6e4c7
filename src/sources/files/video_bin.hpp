#pragma once

#include <atomic>
#include <deque>

#include "media/containers/demuxer.hpp"
#include "media/containers/geometry.hpp"
#include "sources/files/file_bin.hpp"

namespace edgepipe {

/// A file's first track of video, whichever decoder it goes to.
class VideoBin : public FileBin {
 public:
  FrameMetadata metadata_of(const GstBuffer& /*frame*/) const override { return latest_; }
  FileTags file_tags() const override { return tags_; }
  int sound_tracks() const override { return sound_tracks_; }

 protected:
  VideoBin(const BinContext& context, const FileSettings& settings,
           std::unique_ptr<Demuxer> demuxer);

  AVStream& track() const { return demuxer_->track(); }

  /// Whether it has no container, so that libavformat makes its times up.
  bool is_elementary() const { return is_elementary_; }

  /// Null at the end.
  av::Ptr<AVPacket> next_packet();

  AVRational frame_rate() const { return frame_rate_; }

  /// For each frame that is shown.
  void note_frame(std::optional<Duration> time, Duration duration);
  Duration latest_time() const { return latest_.time.value_or(Duration{}); }

  /// A time of the file's, counted from the first frame.
  Duration since_first_frame(Duration time) const { return time - origin_.load(); }

  /// To the start, or to where it was told to skip.
  void reposition();

 private:
  /// Whether decoding that starts at this keyframe gives whole pictures at once.
  virtual bool can_start_at(const AVPacket& /*keyframe*/) const { return true; }

  bool skip_to(Duration time) override;
  void note_loss(Duration from, Duration to);
  void inspect_tracks();
  void read_tags(std::optional<bool> keep_location);
  void warn_if_short();
  bool read_from_keyframe_before(Duration time);
  av::Ptr<AVPacket> take_read_ahead();

  std::unique_ptr<Demuxer> demuxer_;
  std::deque<av::Ptr<AVPacket>> read_ahead_;
  bool is_elementary_;
  Geometry geometry_;
  AVRational frame_rate_{0, 1};
  FrameMetadata latest_;
  FileTags tags_;
  std::optional<Duration> target_;  ///< Of the next seek.
  std::atomic<int> sound_tracks_ = 0;
  std::atomic<Duration> origin_{};
  Duration reached_{};  ///< By the packets.
  bool has_shown_a_frame_ = false;
};

/// For H.264 and H.265, and for what else hardware may decode.
std::unique_ptr<SourceBin> add_gstreamer_video_bin(const BinContext& context,
                                                   const FileSettings& settings,
                                                   std::unique_ptr<Demuxer> demuxer);

/// For a file that is only copied. Its frames have their times, and no pixels.
std::unique_ptr<SourceBin> add_undecoded_video_bin(const BinContext& context,
                                                   const FileSettings& settings,
                                                   std::unique_ptr<Demuxer> demuxer);

std::unique_ptr<SourceBin> add_libav_video_bin(const BinContext& context,
                                               const FileSettings& settings,
                                               std::unique_ptr<Demuxer> demuxer);

}  // namespace edgepipe
