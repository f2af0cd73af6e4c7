#include "media/gst/rtsp_addresses.hpp"

#include <string>

#include <gst/rtsp/gstrtspextension.h>

// Only an extension of rtspsrc sees the camera's answers. Each rtspsrc makes one of its own.
namespace edgepipe::gst {
namespace {

/// Set on the extension, if the stream's address or the base that the camera names has a query.
constexpr const char* kBaseKey = "edgepipe-base";

GstRTSPResult note_base(GstRTSPExtension* self, GstRTSPMessage* request, GstRTSPMessage* answer) {
  const auto& asked = request->type_data.request;
  if (asked.method != GST_RTSP_DESCRIBE) return GST_RTSP_OK;
  gchar* base = nullptr;
  gst_rtsp_message_get_header(answer, GST_RTSP_HDR_CONTENT_BASE, &base, 0);
  if (base == nullptr) base = asked.uri;
  const bool has_query = (std::string(asked.uri) + base).find('?') != std::string::npos;
  g_object_set_data_full(G_OBJECT(self), kBaseKey, has_query ? g_strdup(base) : nullptr, g_free);
  return GST_RTSP_OK;
}

bool is_absolute(const gchar* address) {
  const std::string text = address != nullptr ? address : "";
  return text.starts_with("rtsp://") || text.starts_with("rtsps://");
}

/// rtspsrc takes a track's whole address as it is.
GstRTSPResult complete_addresses(GstRTSPExtension* self, GstSDPMessage* description,
                                 GstStructure* /*properties*/) {
  const auto* noted = static_cast<const gchar*>(g_object_get_data(G_OBJECT(self), kBaseKey));
  if (!is_absolute(noted)) return GST_RTSP_OK;
  const gchar* overall = gst_sdp_message_get_attribute_val(description, "control");
  std::string base = is_absolute(overall) ? overall : noted;
  if (!base.ends_with('/')) base += '/';
  for (guint i = 0; i < gst_sdp_message_medias_len(description); ++i) {
    auto* track = const_cast<GstSDPMedia*>(gst_sdp_message_get_media(description, i));
    for (guint k = 0; k < gst_sdp_media_attributes_len(track); ++k) {
      const GstSDPAttribute* line = gst_sdp_media_get_attribute(track, k);
      const std::string name = line->value != nullptr ? line->value : "";
      if (g_strcmp0(line->key, "control") != 0 || name.empty() || name == "*" ||
          name.starts_with('/') || gst_uri_is_valid(name.c_str()) != FALSE)
        continue;
      GstSDPAttribute whole{};
      gst_sdp_attribute_set(&whole, "control", (base + name).c_str());
      gst_sdp_media_replace_attribute(track, k, &whole);
    }
  }
  return GST_RTSP_OK;
}

}  // namespace

void add_rtsp_extension(const char* name, GInterfaceInitFunc set_methods) {
  const auto init_class = [](gpointer type_class, gpointer /*data*/) {
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type_class), "Camera's answers",
                                          "Network/Extension/Protocol", "Mends them", "edgepipe");
  };
  const GType type =
      g_type_register_static_simple(GST_TYPE_ELEMENT, name, sizeof(GstElementClass), init_class,
                                    sizeof(GstElement), nullptr, GTypeFlags{});
  const GInterfaceInfo methods{set_methods, nullptr, nullptr};
  g_type_add_interface_static(type, GST_TYPE_RTSP_EXTENSION, &methods);
  gst_element_register(nullptr, name, GST_RANK_MARGINAL, type);
}

void append_tracks_to_queries() {
  add_rtsp_extension("EdgepipeRtspAddresses", [](gpointer interface, gpointer /*data*/) {
    static_cast<GstRTSPExtensionInterface*>(interface)->after_send = note_base;
    static_cast<GstRTSPExtensionInterface*>(interface)->parse_sdp = complete_addresses;
  });
}

}  // namespace edgepipe::gst
