#pragma once

#include "device/pool.hpp"
#include "media/av/library.hpp"
#include "media/gst/ptr.hpp"

/// libavcodec's pictures, on their way to a frame importer.
namespace edgepipe::av {

/// A frame in the pool's memory.
Ptr<AVFrame> new_frame(Pool& pool, AVPixelFormat format, int width, int height);

/// It draws into the pool, if it can. That must outlive it.
Ptr<AVCodecContext> open_video_decoder(const AVCodecParameters& codec, Pool& pool, int threads);

/// RGB or RGBA of 8 bits, gray of 8 or 16, or 4:2:0 of 8 or 10.
AVPixelFormat nearest_format(const AVFrame& frame);

/// With the same pixels on every processor.
Ptr<AVFrame> converted(const AVFrame& frame, AVPixelFormat format);

/// Lends the frame to GStreamer; or if that lacks its format, a copy in the nearest.
gst::Ptr<GstSample> sample_of(Ptr<AVFrame> decoded);

/// What that copy lacks, as a caveat; or empty.
std::string loss_of(const AVFrame& frame);

}  // namespace edgepipe::av
