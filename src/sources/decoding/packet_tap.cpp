#include "sources/decoding/packet_tap.hpp"

#include "media/containers/slice_type.hpp"
#include "media/gst/times.hpp"
#include "media/packet.hpp"

namespace edgepipe {

void make_packets(GstElement* parser, VideoCodec codec) {
  // Every decoder takes a byte stream too.
  gst::add_probe(parser, "src", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                 [codec](GstPadProbeInfo* info) {
                   GstQuery* query = gst_pad_probe_info_get_query(info);
                   if (query->type != GST_QUERY_CAPS) return GST_PAD_PROBE_OK;
                   gst_query_set_caps_result(query, byte_stream_caps(codec).get());
                   return GST_PAD_PROBE_HANDLED;
                 });
  // The parser marks any frame that follows headers, as the first does that follows an SDP's.
  gst::add_probe(parser, "src", GST_PAD_PROBE_TYPE_BUFFER, [codec](GstPadProbeInfo* info) {
    GstBuffer* frame = gst_pad_probe_info_get_buffer(info);
    if (gst_buffer_has_flags(frame, GST_BUFFER_FLAG_DELTA_UNIT) != FALSE) return GST_PAD_PROBE_OK;
    const SliceType type = slice_type_of(frame, codec);
    if (type == SliceType::idr || type == SliceType::intra) return GST_PAD_PROBE_OK;
    info->data = frame = gst_buffer_make_writable(frame);
    gst_buffer_set_flags(frame, GST_BUFFER_FLAG_DELTA_UNIT);
    return GST_PAD_PROBE_OK;
  });
}

void tap_packets(GstElement* parser, std::shared_ptr<SourceTap> tap) {
  const gst::Ptr<GstPad> pad(gst_element_get_static_pad(parser, "src"));
  const auto on_buffer = [source = pad.get(), tap = std::move(tap),
                          next = Duration{}](GstPadProbeInfo* info) mutable {
    GstBuffer* buffer = gst_pad_probe_info_get_buffer(info);
    const Duration stamp = gst::valid(buffer->pts).value_or(next);
    const Duration duration = gst::valid(buffer->duration).value_or(Duration{});
    next = stamp + duration;
    tap->take_packet({{gst_buffer_ref(buffer), gst::Release{}},
                      gst::caps_of(source),
                      stamp,
                      {},
                      duration,
                      gst_buffer_has_flags(buffer, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE});
    return GST_PAD_PROBE_OK;
  };
  gst::add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, on_buffer);
}

}  // namespace edgepipe
