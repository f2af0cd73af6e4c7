#include "media/sources/decoder_tally.hpp"

#include "base/text.hpp"
#include "media/gst/caps.hpp"

namespace edgepipe {

void DecoderTally::watch(GstElement* decoder) {
  gst::add_probe(decoder, "sink",
                 GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM |
                     GST_PAD_PROBE_TYPE_EVENT_FLUSH,
                 [this, decoder](GstPadProbeInfo* info) {
                   on_input(decoder, info);
                   return GST_PAD_PROBE_OK;
                 });
  gst::add_probe(decoder, "src", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPadProbeInfo* info) {
    GstBuffer* frame = gst_pad_probe_info_get_buffer(info);
    if (frame->pts == segment_start_ && had_earlier_frame_ && !had_frame_at_start_)
      return GST_PAD_PROBE_DROP;
    if (gst_buffer_has_flags(
            frame, static_cast<GstBufferFlags>(GST_VIDEO_BUFFER_FLAG_INTERLACED)) != FALSE) {
      is_one_to_one_ = false;
    }
    --owed_;
    return GST_PAD_PROBE_OK;
  });
}

void DecoderTally::on_input(GstElement* decoder, GstPadProbeInfo* info) {
  if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) {
    const GstClockTime stamp = gst_pad_probe_info_get_buffer(info)->pts;
    if (stamp == segment_start_) had_frame_at_start_ = true;
    if (stamp < segment_start_) had_earlier_frame_ = true;
    if (stamp >= segment_start_ && (stamp < segment_stop_ || stamp == GST_CLOCK_TIME_NONE)) ++owed_;
    return;
  }
  GstEvent* event = gst_pad_probe_info_get_event(info);
  if (event->type == GST_EVENT_FLUSH_STOP) owed_ = 0;
  if (event->type != GST_EVENT_SEGMENT) return;
  const GstSegment* segment = nullptr;
  gst_event_parse_segment(event, &segment);
  segment_start_ = segment->start;
  segment_stop_ = segment->stop;
  had_earlier_frame_ = had_frame_at_start_ = false;
  is_one_to_one_ =
      contains({"video/x-h264", "video/x-h265"}, gst::media_type(gst::caps_at(decoder).get()));
}

}  // namespace edgepipe
