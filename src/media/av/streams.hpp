#pragma once

#include "media/av/library.hpp"
#include "media/packet.hpp"

/// Between GStreamer's caps and FFmpeg's descriptions of video.
namespace edgepipe::av {

/// H.264 or H.265, whose headers are in this keyframe.
void describe_video(AVStream& stream, const Packet& keyframe);

/// For H.264, H.265, VP8, VP9 and AV1, which hardware may decode. Null for any other codec.
gst::Ptr<GstCaps> caps_of(const AVStream& stream);

/// Of H.264 or H.265: whether its units follow start codes, and not their lengths.
bool is_byte_stream(const AVCodecParameters& codec);

// These leave out what is unknown.
void add_fraction(GstCaps* caps, const char* field, AVRational value);
void add_colors(GstCaps* caps, AVColorRange range, AVColorSpace matrix,
                AVColorTransferCharacteristic transfer, AVColorPrimaries primaries);

}  // namespace edgepipe::av
