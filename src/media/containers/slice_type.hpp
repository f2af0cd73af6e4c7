#pragma once

#include "media/av/library.hpp"
#include "media/codec.hpp"

namespace edgepipe {

/// libavformat's keyframes may be of the first two types, or begin a refresh that takes many
/// frames.
enum class SliceType {
  idr,
  intra,
  bidirectional,  ///< Of H.264.
  skipped,        ///< Of H.265: it cannot be decoded by starting at its keyframe.
  other,
  garbled
};

/// Of the first slice in a packet of H.264 or H.265.
SliceType slice_type_of(const AVPacket& packet, const AVCodecParameters& codec);

/// The same for a byte stream.
SliceType slice_type_of(GstBuffer* frame, VideoCodec codec);

}  // namespace edgepipe
