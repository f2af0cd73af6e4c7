#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <gst/video/video.h>

#include "base/time.hpp"
#include "device/device.hpp"
#include "media/file_tags.hpp"
#include "media/gst/pipeline.hpp"
#include "media/gst/times.hpp"
#include "sources/decoding/decoder_choice.hpp"
#include "sources/decoding/intake.hpp"
#include "sources/source_spec.hpp"

namespace edgepipe {

inline constexpr const char* kSoundIsLost = "its sound is not copied to the outputs";

inline constexpr const char* kLocationIsLost =
    "the place where it was recorded is left out of the results";

/// What is known of one frame beside its pixels.
struct FrameFacts {
  std::optional<Duration> time = {};
  std::optional<Duration> duration = {};
  Orientation orientation = {};
  std::optional<Rectangle> crop = {};
  Fraction pixel_aspect{0, 1};  ///< The container's, which overrules the codec's; or zero.
};

/// The head of a source's pipeline: the elements that make raw video. One for each kind of source.
class Feed {
 public:
  virtual ~Feed() = default;

  /// "avdec_h264"
  virtual std::string decoder() const = 0;

  /// Nothing if it is endless, or unknown.
  virtual std::optional<std::chrono::nanoseconds> duration() const { return std::nullopt; }

  virtual StreamTags stream_tags() const { return {}; }

  /// Of the latest frame to reach the sink.
  virtual FrameFacts facts_of(const GstBuffer& frame) const {
    return {gst::valid(frame.pts), gst::valid(frame.duration)};
  }

  virtual FileTags file_tags() const { return {}; }

  /// The rate that its frames come at, if their stamps mean nothing. Zero for a single picture.
  virtual std::optional<Fraction> forced_rate() const { return std::nullopt; }

  /// Has the pipeline's next seek go to a keyframe before this time, and not to the start. Returns
  /// false if it cannot.
  virtual bool skip_to(Duration /*time*/) { return false; }

  virtual int sound_tracks() const { return 0; }

  /// Why frames are missing from the part that is wanted, as far as it has been read.
  virtual std::string damage() const { return ""; }

  /// What the source has that will not reach the outputs.
  virtual std::vector<std::string> caveats() const { return {}; }

  /// How many pictures came cut off, and were left out.
  virtual std::int64_t damaged_frames() const { return 0; }

  /// Whether a driver was asked to write into the intake's buffers, which not all can.
  virtual bool borrows_our_memory() const { return false; }

  /// After a failure: whether it was RTSP over TCP that did not work.
  virtual bool may_work_over_udp() const { return false; }

  /// Sees every message of the pipeline, on the thread that posts it.
  virtual void observe(GstMessage* /*message*/) {}

  /// The cause of an error that an element posted. Empty if the element will post a better one.
  virtual std::string explain(const gst::ErrorReport& report) const {
    return report.error->message;
  }

  /// The same for frames that stop without one.
  virtual std::string explain_silence(const std::string& symptom) const { return symptom; }
};

/// What a feed is built into. The pipeline must stop before the feed is destroyed.
struct FeedSite {
  const SourceSpec& spec;
  const MediaContext& context;
  gst::Pipeline& pipeline;
  Intake& intake;
  DecoderChoice& decoders;
  std::stop_token closing;  ///< Ends a wait for a pipe.
};

/// Each adds its elements to the pipeline, and links them to the intake.
std::unique_ptr<Feed> add_file_feed(const FeedSite& site);
std::unique_ptr<Feed> add_test_feed(const FeedSite& site);
std::unique_ptr<Feed> add_csi_feed(const FeedSite& site);
std::unique_ptr<Feed> add_v4l2_feed(const FeedSite& site, bool may_borrow_our_memory);
std::unique_ptr<Feed> add_gst_feed(const FeedSite& site);

/// Whether a gst:// description's frames come over a network with nothing that says when they were
/// taken. `first` is the first of them.
bool lacks_times(GstElement* pipeline, GstSample* first);

/// Decodes the first video stream in what `head` gives. `explain` is for errors that are not about
/// the kind of stream.
using Explain = std::function<std::string(const gst::ErrorReport&)>;
std::unique_ptr<Feed> add_decoder_feed(const FeedSite& site, GstElement* head,
                                       Explain explain = {});

// These are null if the file is of another kind.
std::unique_ptr<Feed> add_y4m_feed(const FeedSite& site);
std::unique_ptr<Feed> add_picture_feed(const FeedSite& site);

}  // namespace edgepipe
