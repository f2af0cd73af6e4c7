#include "outputs/rtsp/clients.hpp"

#include <thread>

#include "base/descriptors.hpp"
#include "outputs/rtsp/server.hpp"

namespace edgepipe::rtsp {
namespace {

constexpr guint kLargestRequestBody = 4096;
constexpr const char* kSocketKey = "edgepipe-socket";

guint length_of(GList* references) {
  const guint length = g_list_length(references);
  g_list_free_full(references, g_object_unref);
  return length;
}

guint count_clients(GstRTSPServer* server) {
  return length_of(gst_rtsp_server_client_filter(server, nullptr, nullptr));
}

/// `own` is 1 if this client is a viewer already.
GstRTSPStatusCode judge(const GstRTSPContext* request, int own) {
  const Owned<GstRTSPMountPoints> mounts(gst_rtsp_client_get_mount_points(request->client));
  gint matched = 0;
  const Owned<GstRTSPMediaFactory> factory(
      request->uri != nullptr
          ? gst_rtsp_mount_points_match(mounts.get(), request->uri->abspath, &matched)
          : nullptr);
  if (!factory) return GST_RTSP_STS_OK;  // The server says "not found".
  auto* audience = static_cast<Audience*>(g_object_get_data(G_OBJECT(factory.get()), kAudienceKey));
  const bool admitted = audience->size() - own < Audience::kMaxViewers &&
                        !are_descriptors_scarce() && audience->wait_for_frames();
  if (admitted) gst_rtsp_media_factory_set_launch(factory.get(), audience->elements().c_str());
  return admitted ? GST_RTSP_STS_OK : GST_RTSP_STS_SERVICE_UNAVAILABLE;
}

}  // namespace

void guard_clients(GstRTSPServer* server, const std::shared_ptr<Connections>& connections) {
  gst_rtsp_server_set_content_length_limit(server, kLargestRequestBody);
  // A thread for each, since a request waits for a keyframe.
  const Owned<GstRTSPThreadPool> threads(gst_rtsp_server_get_thread_pool(server));
  gst_rtsp_thread_pool_set_max_threads(threads.get(), Connections::kMost);
  const Owned<GstRTSPSessionPool> sessions(gst_rtsp_server_get_session_pool(server));
  gst_rtsp_session_pool_set_max_sessions(sessions.get(), Connections::kMost);

  gst::connect<void, GstRTSPClient*>(
      server, "client-connected", [connections](GstRTSPClient* client) {
        GSocket* socket =
            gst_rtsp_connection_get_read_socket(gst_rtsp_client_get_connection(client));
        g_object_set_data_full(G_OBJECT(client), kSocketKey, g_object_ref(socket), g_object_unref);
        connections->note(client);
        gst::connect<void, GstRTSPSession*>(
            client, "new-session",
            [connections, client](GstRTSPSession* /*session*/) { connections->note(client); });
        gst::connect<GstRTSPStatusCode, GstRTSPContext*>(
            client, "pre-describe-request",
            [](GstRTSPContext* request) { return judge(request, 0); });
        gst::connect<GstRTSPStatusCode, GstRTSPContext*>(
            client, "pre-setup-request", [](GstRTSPContext* request) { return judge(request, 1); });
      });
}

void end_vanished_sessions(GstRTSPServer* server) {
  gst_rtsp_session_pool_cleanup(
      Owned<GstRTSPSessionPool>(gst_rtsp_server_get_session_pool(server)).get());
}

void hang_up(GstRTSPClient* client) {
  g_socket_shutdown(G_SOCKET(g_object_get_data(G_OBJECT(client), kSocketKey)), TRUE, TRUE, nullptr);
}

void close_clients(GstRTSPServer* server) {
  const auto each = [](GstRTSPServer* /*server*/, GstRTSPClient* client, gpointer /*data*/) {
    hang_up(client);
    return GST_RTSP_FILTER_KEEP;
  };
  gst_rtsp_server_client_filter(server, each, nullptr);
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
  while (count_clients(server) > 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  gst_rtsp_session_pool_filter(
      Owned<GstRTSPSessionPool>(gst_rtsp_server_get_session_pool(server)).get(),
      [](GstRTSPSessionPool*, GstRTSPSession*, gpointer) { return GST_RTSP_FILTER_REMOVE; },
      nullptr);
}

}  // namespace edgepipe::rtsp
