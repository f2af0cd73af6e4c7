#pragma once

#include "media/codec.hpp"
#include "media/gst/pipeline.hpp"

namespace edgepipe {

/// GStreamer ends a frame at each RTP marker, and some cameras set one after every slice. This
/// clears the false ones in what the element gives. To judge a marker, its packet waits for the
/// next; that stops once a keyframe and the frame after it were marked rightly.
void clear_false_markers(GstElement* element, VideoCodec codec);

}  // namespace edgepipe
