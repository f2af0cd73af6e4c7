#pragma once

#include <memory>
#include <vector>

#include "base/frame.hpp"
#include "base/time.hpp"
#include "media/codec.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/pipeline.hpp"

namespace edgepipe {

/// One frame of a camera's sound, in the form of `av/aac.hpp`.
struct SoundPacket {
  std::shared_ptr<GstBuffer> bytes;
  Duration start;  ///< On the video's timeline.
};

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

  /// What has come since the packet before, up to this one's time of decoding.
  std::vector<SoundPacket> sound = {};

  /// By how much the earliest sound that it or a later packet brings is before that time.
  Duration sound_lead = {};

  VideoCodec codec() const {
    return gst::media_type(caps.get()) == "video/x-h264" ? VideoCodec::h264 : VideoCodec::h265;
  }

  /// Whether both can be in one file.
  bool has_format_of(const Packet& other) const {
    return caps == other.caps || gst_caps_is_equal(caps.get(), other.caps.get()) != FALSE;
  }

  /// With `shift` added to its times.
  Packet moved(Duration shift) const {
    Packet packet = *this;
    packet.start += shift;
    packet.decoded += shift;
    for (SoundPacket& each : packet.sound) each.start += shift;
    return packet;
  }

  std::size_t size() const { return gst_buffer_get_size(bytes.get()); }

  /// A buffer of the same bytes, with `shift` added to its times.
  gst::Ptr<GstBuffer> shifted(Duration shift) const {
    gst::Ptr<GstBuffer> buffer(gst_buffer_copy(bytes.get()));
    buffer->pts = (start + shift).count();
    buffer->dts = std::max(decoded + shift, Duration{}).count();
    return buffer;
  }
};

/// The caps of packets, without their picture's format.
inline gst::Ptr<GstCaps> byte_stream_caps(VideoCodec codec) {
  return gst::Ptr<GstCaps>(gst_caps_new_simple(
      codec == VideoCodec::h264 ? "video/x-h264" : "video/x-h265", "stream-format", G_TYPE_STRING,
      "byte-stream", "alignment", G_TYPE_STRING, "au", nullptr));
}

inline gst::Factory payloader_of(VideoCodec codec) {
  return {codec == VideoCodec::h264 ? "rtph264pay" : "rtph265pay", gst::kGood};
}

}  // namespace edgepipe
