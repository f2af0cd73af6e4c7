#pragma once

#include <gst/video/video.h>

namespace edgepipe::gst {

/// The colour tags inside a keyframe of H.264 or H.265, found by having libav decode it. All are
/// unknown if that cannot be done.
GstVideoColorimetry bitstream_tags(const GstCaps* stream, GstBuffer* keyframe);

}  // namespace edgepipe::gst
