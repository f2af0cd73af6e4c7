#include "sources/decoding/decoder_guards.hpp"

#include <gst/video/video.h>

#include "media/gst/caps.hpp"
#include "media/gst/pipeline.hpp"
#include "sources/pictures/picture_file.hpp"

namespace edgepipe {
namespace {

bool holds_whole_jpeg(GstBuffer* buffer) {
  GstMapInfo mapped{};
  if (gst_buffer_map(buffer, &mapped, GST_MAP_READ) == FALSE) return false;
  const bool whole = is_whole_jpeg({reinterpret_cast<const char*>(mapped.data), mapped.size});
  gst_buffer_unmap(buffer, &mapped);
  return whole;
}

}  // namespace

void drop_gaps(GstElement* element) {
  gst::add_probe(element, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [](GstPadProbeInfo* info) {
    const bool gap = gst_pad_probe_info_get_event(info)->type == GST_EVENT_GAP;
    return gap ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  });
}

void drain_before_resizing(GstElement* decoder) {
  gst::watch_caps(decoder, [decoder](const GstCaps* next) -> gst::Ptr<GstCaps> {
    const gst::Ptr<GstCaps> current = gst::caps_at(decoder);
    if (!current || gst::size_of(current.get()) == gst::size_of(next)) return nullptr;
    const gst::Ptr<GstPad> pad(gst_element_get_static_pad(decoder, "sink"));
    for (const gboolean is_still : {1, 0})
      gst_pad_send_event(pad.get(), gst_video_event_new_still_frame(is_still));
    return nullptr;
  });
}

void start_at_keyframe(GstElement* parser, Clock::time_point due) {
  gst::add_probe(parser, "src", GST_PAD_PROBE_TYPE_BUFFER, [due](GstPadProbeInfo* info) {
    const bool is_delta = gst_buffer_has_flags(gst_pad_probe_info_get_buffer(info),
                                               GST_BUFFER_FLAG_DELTA_UNIT) != FALSE;
    return is_delta && Clock::now() < due ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_REMOVE;
  });
}

void drop_cut_off_jpegs(GstElement* element, std::atomic<std::int64_t>& dropped) {
  gst::add_probe(element, "sink", GST_PAD_PROBE_TYPE_BUFFER,
                 [element, &dropped](GstPadProbeInfo* info) {
                   if (gst::media_type(gst::caps_at(element).get()) != "image/jpeg")
                     return GST_PAD_PROBE_REMOVE;
                   if (holds_whole_jpeg(gst_pad_probe_info_get_buffer(info)))
                     return GST_PAD_PROBE_OK;
                   ++dropped;
                   return GST_PAD_PROBE_DROP;
                 });
}

void mark_jpegs_as_parsed(GstElement* element) {
  gst::watch_caps(element, [](const GstCaps* caps) -> gst::Ptr<GstCaps> {
    if (gst::media_type(caps) != "image/jpeg") return nullptr;
    gst::Ptr<GstCaps> parsed(gst_caps_copy(caps));
    gst_caps_set_simple(parsed.get(), "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
    return parsed;
  });
}

bool displaces_colors(GstElementFactory* decoder, const GstCaps* stream) {
  return std::string_view(GST_OBJECT_NAME(decoder)) == "jpegdec" &&
         gst_structure_has_field(gst_caps_get_structure(stream, 0), "parsed") != FALSE &&
         gst::is_installed({"avdec_mjpeg", gst::kLibav});
}

}  // namespace edgepipe
