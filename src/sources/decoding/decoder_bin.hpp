#pragma once

#include <atomic>
#include <mutex>

#include "sources/decoding/color_tags.hpp"
#include "sources/decoding/sound_decoder.hpp"
#include "sources/source_bin.hpp"

namespace edgepipe {

/// Decodes the first video stream of whatever is linked to its `decodebin`, or only parses it.
class DecoderBin : public SourceBin {
 public:
  explicit DecoderBin(const BinContext& context);

  GstElement* decodebin() const { return decodebin_; }

  std::string decoder() const override;
  std::optional<Duration> duration() const override;
  StreamTags stream_tags() const override { return color_tags_.found(); }
  int sound_tracks() const override { return sound_tracks_; }
  std::vector<std::string> caveats() const override;
  std::int64_t damaged_frames() const override { return damaged_frames_; }
  void observe(GstMessage* message) override;
  std::string explain(const gst::ErrorReport& report) const override;

  /// Nothing unless the error is about the kind of stream.
  std::optional<std::string> explain_format(const gst::ErrorReport& report) const;

 protected:
  /// Returns false if this track of sound is not wanted.
  bool take_sound(GstPad* pad);

 private:
  bool is_copied() const { return spec().is_copied && !spec().is_file() && context().media.tap; }
  bool goes_on_from(const GstCaps* caps);
  void on_parser(GstElement* parser, VideoCodec codec);
  void on_element(GstElement* element);
  void on_stream(GstPad* pad);
  void on_all_streams();

  GstElement* decodebin_;
  std::optional<Clock::time_point> keyframe_due_;  ///< Not of a file.
  ColorTags color_tags_;
  std::atomic<bool> is_tapped_ = false;
  std::atomic<bool> has_more_video_ = false;
  std::atomic<int> sound_tracks_ = 0;
  std::atomic<bool> has_subtitles_ = false;
  std::atomic<bool> shares_context_ = false;
  std::atomic<std::int64_t> damaged_frames_ = 0;

  mutable std::mutex mutex_;
  std::string decoder_ = "raw video";
  std::string missing_plugin_;
  bool has_video_ = false;
  bool is_sound_taken_ = false;
  std::unique_ptr<SoundDecoder> sound_;
  std::unique_ptr<SoundDecoder> earlier_sound_;  ///< Its stream may not have ended yet.
};

}  // namespace edgepipe
