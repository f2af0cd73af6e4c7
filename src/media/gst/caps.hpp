#pragma once

#include <gst/video/video.h>

#include "base/format.hpp"
#include "media/gst/ptr.hpp"

/// Between `VideoFormat` and GStreamer's caps.
namespace edgepipe::gst {

/// "video/x-raw"; empty for caps that have none.
std::string_view media_type(const GstCaps* caps);

/// Whether it is one track of sound, compressed or not.
bool is_sound(const GstCaps* caps);

/// Zero if they do not say.
PlaneShape size_of(const GstCaps* caps);

bool is_nv12(const GstCaps* caps);

/// Whether buffers with these caps hold a Jetson's surface descriptors instead of pixels.
bool is_nvmm(const GstCaps* caps);
void mark_as_nvmm(GstCaps* caps);

Fraction as_fraction(double rate);

GstVideoFormat video_format_of(PixelFormat pixels);

/// Raw video in each `PixelFormat` that has this one's depth and kind of colours. For 8-bit gray or
/// RGB, that is all of 8 bits.
Ptr<GstCaps> supported_caps(PixelFormat kind);

Ptr<GstCaps> caps_of(const VideoFormat& format);

/// What a pad gives, or before it knows, what it may give.
Ptr<GstCaps> caps_of(GstPad* pad);

/// The colour tags that the caps state. Unlike `GstVideoInfo`, this guesses nothing, and does not
/// discard a range that comes without a matrix.
GstVideoColorimetry stated_tags(const GstCaps* caps);

/// `tags`, with each that is unknown taken from `fallback`.
GstVideoColorimetry completed(GstVideoColorimetry tags, const GstVideoColorimetry& fallback);

Ptr<GstCaps> without_tags(const GstCaps* caps);

/// For caps within `supported_caps`, or of packets. A tag that they lack comes from `fallback`, or
/// else is assumed: limited range, and the customary matrix.
VideoFormat format_of(const GstCaps* caps, const GstVideoColorimetry& fallback);

/// Throws if a picture of this size is empty, or larger than `kMaxPictureSide`.
void check_picture_size(int width, int height);

}  // namespace edgepipe::gst
