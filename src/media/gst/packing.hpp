#pragma once

#include <string>

#include "base/frame.hpp"
#include "media/gst/ptr.hpp"

/// Lays GStreamer buffers over our frames. No pixel is copied.
namespace edgepipe::gst {

Ptr<GstBufferList> as_list(Ptr<GstBuffer> buffer);

Ptr<GstBufferList> pack_timed(Ptr<GstBuffer> buffer, const FrameTime& time);

/// One buffer with a memory for each plane, and their strides as video meta.
Ptr<GstBufferList> pack_video(const Frame& frame);

/// `prefix`, and then the planes' rows without their padding: bytes for a file.
Ptr<GstBufferList> pack_bytes(std::string prefix, const std::vector<SharedPlane>& planes = {});

}  // namespace edgepipe::gst
