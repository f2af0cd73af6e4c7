#pragma once

#include <atomic>
#include <deque>

#include "media/containers/demuxer.hpp"
#include "media/containers/geometry.hpp"
#include "sources/files/pushing_feed.hpp"

namespace edgepipe {

/// A file's first track of video, whichever decoder it goes to.
class VideoFeed : public PushingFeed {
 public:
  std::optional<Duration> duration() const override { return duration_; }
  std::optional<Fraction> forced_rate() const override { return forced_rate_; }
  FileTags file_tags() const override { return tags_; }
  int sound_tracks() const override { return sound_tracks_; }
  bool skip_to(Duration time) override;

 protected:
  VideoFeed(const FeedSite& site, std::unique_ptr<Demuxer> demuxer);

  AVStream& track() const { return demuxer_->track(); }

  /// Whether it is a bare stream, whose times libavformat makes up.
  bool is_bare() const { return is_bare_; }

  /// Null at the end.
  av::Ptr<AVPacket> next_packet();

  AVRational frame_rate() const { return frame_rate_; }

  /// For each frame that is shown.
  FrameFacts facts_at(std::optional<Duration> time, Duration duration);

  /// A time of the file's, counted from the first frame.
  Duration since_first_frame(Duration time) const { return time - origin_.load(); }

  /// To the start, or to where it was told to skip.
  void reposition();

 private:
  /// Whether decoding that starts at this keyframe gives whole pictures at once.
  virtual bool can_start_at(const AVPacket& /*keyframe*/) const { return true; }

  void note_loss(Duration from, Duration to);
  void take_stock();
  void read_tags();
  void look_for_shortfall();
  bool hold_from_keyframe_before(Duration time);
  av::Ptr<AVPacket> take_held();

  std::unique_ptr<Demuxer> demuxer_;
  std::deque<av::Ptr<AVPacket>> held_;
  bool is_bare_;
  Geometry geometry_;
  AVRational frame_rate_{0, 1};
  std::optional<Duration> duration_;
  std::optional<Fraction> forced_rate_;
  FileTags tags_;
  std::optional<Duration> target_;  ///< Of the next seek.
  std::atomic<int> sound_tracks_ = 0;
  std::atomic<Duration> origin_{};
  Duration reached_{};  ///< By the packets.
  bool has_shown_a_frame_ = false;
};

/// For H.264 and H.265, and for what else hardware may decode.
std::unique_ptr<Feed> add_gstreamer_video_feed(const FeedSite& site,
                                               std::unique_ptr<Demuxer> demuxer);

std::unique_ptr<Feed> add_libav_video_feed(const FeedSite& site, std::unique_ptr<Demuxer> demuxer);

}  // namespace edgepipe
