#pragma once

#include <stop_token>

#include "media/file_tags.hpp"
#include "media/gst/times.hpp"
#include "sources/decoding/decoder_choice.hpp"
#include "sources/decoding/frame_importer.hpp"
#include "sources/source_type.hpp"

namespace edgepipe {

inline constexpr const char* kSubtitlesAreLost = "its subtitles are not copied to the outputs";
inline constexpr const char* kMoreVideoIsLost = "only its first track of video is taken";

inline std::string why_sound_is_lost(const SourceSpec& spec) {
  if (spec.has_camera_sound()) return "only the first track of sound beside its video is taken";
  return std::string("its sound is not copied to the outputs") +
         (spec.is_network ? "; 'audio: true' records it, and 'audio: false' ends this warning"
                          : "");
}

class SourceQueue;

/// What a bin is built into. The pipeline must stop before the bin is destroyed.
struct BinContext {
  const SourceSpec& spec;
  const MediaContext& media;
  gst::Pipeline& pipeline;
  FrameImporter& importer;
  SourceQueue& queue;
  DecoderChoice& decoders;
  std::stop_token closing;  ///< Ends a wait for a pipe or a server.
  bool uses_fallback;       ///< Whether an earlier attempt's bin has asked for it.
};

/// What is known of one frame beside its pixels.
struct FrameMetadata {
  std::optional<Duration> time = {};
  std::optional<Duration> duration = {};
  Orientation orientation = {};
  std::optional<Rectangle> crop = {};
  Fraction pixel_aspect{0, 1};  ///< The container's, which overrules the codec's; or zero.

  /// Of a sensor's frame, which GStreamer carries as gray: its `pixels`, `width` and `sensor`.
  std::optional<VideoFormat> raw = {};
};

/// The start of a source's pipeline: the elements that make raw video, for one connection.
class SourceBin {
 public:
  explicit SourceBin(BinContext context) : context_(std::move(context)) {}
  virtual ~SourceBin() = default;

  /// Before the pipeline plays. Returns whether it has sought, so that the wait begins anew.
  virtual bool prepare(Duration /*timeout*/) { return false; }

  /// For one that loops. Returns false if it has to be opened again.
  virtual bool rewind() { return false; }

  /// "avdec_h264"
  virtual std::string decoder() const = 0;

  /// Nothing if it is endless, or unknown.
  virtual std::optional<Duration> duration() const { return std::nullopt; }

  virtual bool is_single_picture() const { return false; }
  virtual StreamTags stream_tags() const { return {}; }
  virtual FileTags file_tags() const { return {}; }
  virtual int sound_tracks() const { return 0; }

  /// Of the latest frame to reach the sink.
  virtual FrameMetadata metadata_of(const GstBuffer& frame) const {
    return {gst::valid(frame.pts), gst::valid(frame.duration)};
  }

  /// The rate that takes the place of the frames' own times, if one does.
  virtual std::optional<Fraction> forced_rate() const { return std::nullopt; }

  /// Whether its frames have to be timed by their arrival, going by the first.
  virtual bool lacks_times(GstSample* /*first*/) const { return false; }

  /// What the source has that will not reach the outputs.
  virtual std::vector<std::string> caveats() const { return {}; }

  /// Why frames are missing from the part that is wanted, as far as it has been read.
  virtual std::string damage() const { return ""; }

  /// How many pictures came cut off, and were left out.
  virtual std::int64_t damaged_frames() const { return 0; }

  /// Sees every message of the pipeline, on the thread that posts it.
  virtual void observe(GstMessage* /*message*/) {}

  /// The cause of an error that an element posted. Empty if the element will post a better one.
  virtual std::string explain(const gst::ErrorReport& report) const {
    return report.error->message;
  }

  /// The same for frames that stop without one.
  virtual std::string explain_silence(const std::string& symptom) const { return symptom; }

  /// Returns true if that error is no failure, and the frames on their way are still to be given.
  virtual bool take_as_damage(const std::string& /*cause*/) { return false; }

  /// Whether this error or end is the connection's, so that no decoder is to blame.
  virtual bool is_network_failure(GstMessage* /*message*/) const { return false; }

  /// If a second way may work where this one gave no frame: what to tell the user if it does.
  virtual std::string fallback_after(const std::string& /*cause*/) const { return ""; }

 protected:
  const BinContext& context() const { return context_; }
  const SourceSpec& spec() const { return context_.spec; }

 private:
  BinContext context_;
};

}  // namespace edgepipe
