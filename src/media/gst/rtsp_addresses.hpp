#pragma once

#include <glib-object.h>

namespace edgepipe::gst {

/// Each rtspsrc that is made from now on gets one. `set_methods` is given a
/// `GstRTSPExtensionInterface`.
void add_rtsp_extension(const char* name, GInterfaceInitFunc set_methods);

/// Where a camera's address has a query, each version of rtspsrc makes another address for its
/// tracks, and from 1.22 on loses the query. This has them all do as FFmpeg and VLC do, which
/// cameras are tested with. It must be called before the first rtspsrc is made.
void append_tracks_to_queries();

}  // namespace edgepipe::gst
