#pragma once

#include <memory>

#include "base/frame.hpp"
#include "base/time.hpp"
#include "media/codec.hpp"
#include "media/gst/pipeline.hpp"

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

inline gst::Factory payloader_of(VideoCodec codec) {
  return {codec == VideoCodec::h264 ? "rtph264pay" : "rtph265pay", gst::kGood};
}

}  // namespace edgepipe
