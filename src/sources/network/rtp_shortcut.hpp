#pragma once

#include "media/codec.hpp"
#include "media/gst/pipeline.hpp"

namespace edgepipe {

/// Hands the first track's packets from rtspsrc's own thread to `target`, past its RTP manager.
/// Over TCP they need no reordering, and a video without sound no synchronising. That work, and the
/// changes of thread, would cost more than all else in a copy.
void take_rtp_directly(GstElement* manager, gst::Ptr<GstCaps> caps, VideoCodec codec,
                       GstElement* target);

}  // namespace edgepipe
