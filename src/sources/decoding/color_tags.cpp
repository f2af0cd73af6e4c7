#include "sources/decoding/color_tags.hpp"

#include "base/error.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/packing.hpp"
#include "media/gst/sender.hpp"

namespace edgepipe {
namespace {

/// The range inside a keyframe of H.264 or H.265, found by having libav decode it.
GstVideoColorRange range_in_bitstream(const GstCaps* stream, GstBuffer* keyframe) {
  GstVideoColorRange range = GST_VIDEO_COLOR_RANGE_UNKNOWN;
  const std::string_view type = gst::media_type(stream);
  if (type != "video/x-h264" && type != "video/x-h265") return range;
  try {
    gst::Sender sender(std::chrono::seconds(10));
    sender.set_caps(gst::without_tags(stream).get());
    gst::set(sender.append({type == "video/x-h264" ? "avdec_h264" : "avdec_h265", gst::kLibav}),
             "max-threads", 1);
    gst::watch_caps(sender.append({"identity", gst::kCore}), [&](const GstCaps* decoded) {
      range = gst::stated_tags(decoded).range;
      return nullptr;
    });
    sender.start(std::nullopt);
    sender.push(gst::pack_timed(gst::Ptr<GstBuffer>(gst_buffer_copy(keyframe)), {}));
    sender.finish();
  } catch (const Error&) {
    return GST_VIDEO_COLOR_RANGE_UNKNOWN;
  }
  return range;
}

}  // namespace

void ColorTags::hold_back_from(GstElement* parser) {
  gst::watch_caps(parser, [this](const GstCaps* caps) {
    const std::scoped_lock lock(mutex_);
    of_container_ = gst::stated_tags(caps);
    return gst::without_tags(caps);
  });
}

void ColorTags::read_before(GstElement* hardware_decoder, bool needs_range) {
  const auto on_buffer = [this, hardware_decoder, needs_range](GstPadProbeInfo* info) {
    GstBuffer* buffer = gst_pad_probe_info_get_buffer(info);
    const gst::Ptr<GstCaps> stream = gst::caps_at(hardware_decoder);
    if (!stream) return GST_PAD_PROBE_OK;
    GstVideoColorimetry tags = gst::stated_tags(stream.get());
    const bool is_keyframe = gst_buffer_has_flags(buffer, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE;
    if (is_keyframe && needs_range && tags.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) {
      tags.range = range_in_bitstream(stream.get(), buffer);
    }
    const std::scoped_lock lock(mutex_);
    of_bitstream_ = tags;
    return is_keyframe ? GST_PAD_PROBE_REMOVE : GST_PAD_PROBE_OK;
  };
  gst::add_probe(hardware_decoder, "sink", GST_PAD_PROBE_TYPE_BUFFER, on_buffer);
}

StreamTags ColorTags::found() const {
  const std::scoped_lock lock(mutex_);
  return {gst::completed(of_bitstream_, of_container_),
          of_bitstream_.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN};
}

}  // namespace edgepipe
