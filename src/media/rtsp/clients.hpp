#pragma once

#include <gst/rtsp-server/rtsp-server.h>

/// The limits on a server's connections.
namespace edgepipe::rtsp {

/// Under this key, each of the server's factories holds its `Audience`.
inline constexpr const char* kAudienceKey = "edgepipe-audience";

/// Refuses connections and viewers past the limits, and viewers while there is no picture.
void guard_clients(GstRTSPServer* server);

/// Ends the sessions of viewers who have vanished, and connections that have long had none.
void sweep_clients(GstRTSPServer* server);

/// Has the client's own thread close it. `gst_rtsp_client_close` takes the connection away from
/// under that thread, which may then spin.
void hang_up(GstRTSPClient* client);

/// Hangs up on all, and waits a moment for their threads to let go.
void close_clients(GstRTSPServer* server);

}  // namespace edgepipe::rtsp
