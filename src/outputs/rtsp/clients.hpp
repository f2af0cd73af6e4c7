#pragma once

#include <memory>

#include "outputs/rtsp/connections.hpp"

/// The limits on a server's viewers.
namespace edgepipe::rtsp {

/// Under this key, each of the server's factories holds its `Audience`.
inline constexpr const char* kAudienceKey = "edgepipe-audience";

/// Refuses viewers past the limits, and while there is no picture.
void guard_clients(GstRTSPServer* server, const std::shared_ptr<Connections>& connections);

void end_vanished_sessions(GstRTSPServer* server);

/// Has the client's own thread close it. `gst_rtsp_client_close` takes the connection away from
/// under that thread, which may then spin.
void hang_up(GstRTSPClient* client);

/// Hangs up on all, and waits a moment for their threads to let go.
void close_clients(GstRTSPServer* server);

}  // namespace edgepipe::rtsp
