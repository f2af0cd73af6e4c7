#include "media/av/streams.hpp"

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/av/keyframes.hpp"
#include "media/gst/caps.hpp"

namespace edgepipe::av {
namespace {

void describe_colors(AVCodecParameters& codec, const GstVideoColorimetry& tags) {
  codec.color_primaries =
      static_cast<AVColorPrimaries>(gst_video_color_primaries_to_iso(tags.primaries));
  codec.color_trc =
      static_cast<AVColorTransferCharacteristic>(gst_video_transfer_function_to_iso(tags.transfer));
  codec.color_space = static_cast<AVColorSpace>(gst_video_color_matrix_to_iso(tags.matrix));
  if (tags.range == GST_VIDEO_COLOR_RANGE_0_255) codec.color_range = AVCOL_RANGE_JPEG;
  if (tags.range == GST_VIDEO_COLOR_RANGE_16_235) codec.color_range = AVCOL_RANGE_MPEG;
}

AVRational fraction_in(const GstCaps* caps, const char* field) {
  AVRational fraction{0, 1};
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), field, &fraction.num, &fraction.den);
  return fraction;
}

/// A multiple of a constant rate keeps it exactly, and any of these keeps times to 0.05 ms.
int ticks_for(AVRational frame_rate) {
  constexpr int kFewest = 10'000;
  constexpr int kMost = 90'000;
  return frame_rate.num > 0 && frame_rate.num <= kMost ? round_up(kFewest, frame_rate.num) : kMost;
}

}  // namespace

void describe_video(AVStream& stream, const Packet& keyframe) {
  const GstCaps* caps = keyframe.caps.get();
  AVCodecParameters& codec = *stream.codecpar;
  codec.codec_type = AVMEDIA_TYPE_VIDEO;
  codec.codec_id = id_of(keyframe.codec());
  const PlaneShape size = gst::size_of(caps);
  codec.width = size.width;
  codec.height = size.height;
  stream.sample_aspect_ratio = codec.sample_aspect_ratio = fraction_in(caps, "pixel-aspect-ratio");
  stream.avg_frame_rate = fraction_in(caps, "framerate");
  stream.time_base = {1, ticks_for(stream.avg_frame_rate)};
  describe_colors(codec, gst::stated_tags(caps));
  set_extradata(codec, headers_of(keyframe));
  if (codec.extradata_size == 0) throw Error("its first frame has no headers");
}

void add_colors(GstCaps* caps, AVColorRange range, AVColorSpace matrix,
                AVColorTransferCharacteristic transfer, AVColorPrimaries primaries) {
  constexpr std::array kRanges{GST_VIDEO_COLOR_RANGE_UNKNOWN, GST_VIDEO_COLOR_RANGE_16_235,
                               GST_VIDEO_COLOR_RANGE_0_255};
  const GstVideoColorimetry tags{kRanges.at(range), gst_video_color_matrix_from_iso(matrix),
                                 gst_video_transfer_function_from_iso(transfer),
                                 gst_video_color_primaries_from_iso(primaries)};
  const std::string text = gst::take(gst_video_colorimetry_to_string(&tags));
  if (!text.empty()) gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, text.c_str(), nullptr);
}

void add_fraction(GstCaps* caps, const char* field, AVRational value) {
  if (value.num > 0 && value.den > 0)
    gst_caps_set_simple(caps, field, GST_TYPE_FRACTION, value.num, value.den, nullptr);
}

gst::Ptr<GstCaps> caps_of(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  const bool is_h264 = codec.codec_id == AV_CODEC_ID_H264;
  gst::Ptr<GstCaps> caps;
  if (is_h264 || codec.codec_id == AV_CODEC_ID_HEVC) {
    caps.reset(gst_caps_new_simple(is_h264 ? "video/x-h264" : "video/x-h265", "alignment",
                                   G_TYPE_STRING, "au", "stream-format", G_TYPE_STRING,
                                   "byte-stream", nullptr));
    if (is_byte_stream(codec)) {
      // With whole frames, the parser would pass these caps on before it knows the size.
      gst_caps_set_simple(caps.get(), "alignment", G_TYPE_STRING, "nal", nullptr);
      return caps;  // The stream says the rest itself, which may change.
    }
    const gst::Ptr<GstBuffer> headers(gst_buffer_new_memdup(codec.extradata, codec.extradata_size));
    gst_caps_set_simple(caps.get(), "stream-format", G_TYPE_STRING, is_h264 ? "avc" : "hvc1",
                        "codec_data", GST_TYPE_BUFFER, headers.get(), nullptr);
  } else {
    const std::string name = avcodec_get_name(codec.codec_id);
    if (!contains({"vp8", "vp9", "av1"}, name)) return nullptr;
    caps.reset(gst_caps_new_simple(("video/x-" + name).c_str(), "width", G_TYPE_INT, codec.width,
                                   "height", G_TYPE_INT, codec.height, nullptr));
  }
  add_colors(caps.get(), codec.color_range, codec.color_space, codec.color_trc,
             codec.color_primaries);
  return caps;
}

bool is_byte_stream(const AVCodecParameters& codec) {
  return bytes_at(codec.extradata, codec.extradata_size).find_first_not_of('\0') >= 2;
}

}  // namespace edgepipe::av
