#pragma once

#include "media/gst/pipeline.hpp"

namespace edgepipe {

inline constexpr char kTransportStreamSync = 0x47;  ///< The first byte of MPEG-TS.
inline constexpr std::size_t kTransportPacketBytes = 188;

/// A stream's type is always given, and never guessed: GStreamer would follow a playlist anywhere.
gst::Ptr<GstCaps> transport_stream_caps();

/// tsdemux bends a live stream's stamps towards the times of arrival, which scrambles reordered
/// frames and moves the sound. This stops that, if the element is one.
void keep_senders_stamps(GstElement* element);

}  // namespace edgepipe
