#pragma once

#include <memory>

#include "base/frame.hpp"
#include "base/time.hpp"
#include "graph/endpoints.hpp"
#include "media/gst/pipeline.hpp"
#include "media/output.hpp"

namespace edgepipe {

/// One compressed frame as a byte stream. A keyframe has all that a decoder
/// needs to start.
struct Packet {
  std::shared_ptr<GstBuffer> bytes;
  std::shared_ptr<GstCaps> caps;
  Duration start;    ///< On the source's timeline.
  Duration decoded;  ///< Earlier than `start` where frames are reordered.
  Duration duration;
  bool is_keyframe;

  /// How much sooner than it was asked for the encoder may have made a keyframe.
  Duration keyframe_leeway = {};

  std::size_t size() const { return gst_buffer_get_size(bytes.get()); }

  /// A buffer of the same bytes, with `shift` added to its times.
  gst::Ptr<GstBuffer> shifted(Duration shift) const {
    gst::Ptr<GstBuffer> buffer(gst_buffer_copy(bytes.get()));
    buffer->pts = (start + shift).count();
    buffer->dts = std::max(decoded + shift, Duration{}).count();
    return buffer;
  }
};

enum class Demand { nothing, frame, keyframe };

/// Where an encoder's packets go. It outlasts a change of encoder.
class PacketSink {
 public:
  virtual ~PacketSink() = default;

  /// Told of each frame first.
  virtual void follow(const Frame& /*frame*/) {}

  /// Asked before each frame is encoded. Like the next two, it throws if the sink has failed.
  virtual Demand demand(const FrameTime& time) = 0;

  virtual void check() {}
  virtual void finish() {}

  /// On the encoder's thread.
  virtual void take(Packet packet) = 0;

  // These two are for any thread.
  virtual void abort() {}
  virtual void add_to(OutputStatus& /*status*/) const {}
};

gst::Factory payloader_of(VideoCodec codec);

std::unique_ptr<PacketSink> open_rtsp_sink(const OutputTarget& target);
std::unique_ptr<PacketSink> open_udp_sink(const OutputTarget& target);
std::unique_ptr<PacketSink> open_recorder(const OutputTarget& target, const OutputSetting& setting);
std::unique_ptr<PacketSink> open_video_file(const OutputTarget& target,
                                            const OutputSetting& setting);

}  // namespace edgepipe
