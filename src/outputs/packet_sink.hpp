#pragma once

#include "media/packet.hpp"
#include "outputs/output.hpp"

namespace edgepipe {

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
