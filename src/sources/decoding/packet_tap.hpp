#pragma once

#include "media/codec.hpp"
#include "media/gst/pipeline.hpp"
#include "sources/source_tap.hpp"

namespace edgepipe {

/// Has a parser make whole frames of a byte stream, and mark only true keyframes as such.
void make_packets(GstElement* parser, VideoCodec codec);

/// Shows each of those to the tap on its way.
void tap_packets(GstElement* parser, std::shared_ptr<SourceTap> tap);

}  // namespace edgepipe
