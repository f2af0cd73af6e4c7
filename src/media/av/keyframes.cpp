#include "media/av/keyframes.hpp"

#include "base/error.hpp"
#include "media/av/raw_video.hpp"

namespace edgepipe::av {
namespace {

Ptr<AVCodecContext> decoder_given(const Packet& keyframe) {
  const Ptr<AVCodecParameters> codec(allocated(avcodec_parameters_alloc()));
  codec->codec_type = AVMEDIA_TYPE_VIDEO;
  codec->codec_id = id_of(keyframe.codec());
  Ptr<AVCodecContext> decoder = open_decoder(*codec, [](AVCodecContext& settings) {
    settings.flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;  // Or one that is no IDR may be held back.
  });
  avcodec_send_packet(decoder.get(), packet_of(keyframe.bytes.get()).get());
  return decoder;
}

}  // namespace

std::string headers_of(const Packet& keyframe) {
  const Ptr<AVBSFContext> filter = open_filter("extract_extradata", id_of(keyframe.codec()));
  const Ptr<AVPacket> packet = packet_of(keyframe.bytes.get());
  const bool is_parsed = av_bsf_send_packet(filter.get(), packet.get()) >= 0 &&
                         av_bsf_receive_packet(filter.get(), packet.get()) >= 0;
  return is_parsed ? std::string(new_extradata(*packet)) : "";
}

int reordering_of(const Packet& keyframe) { return decoder_given(keyframe)->has_b_frames; }

Frame decode_keyframe(const Packet& keyframe) {
  const Ptr<AVCodecContext> decoder = decoder_given(keyframe);
  const Ptr<AVFrame> decoded(allocated(av_frame_alloc()));
  avcodec_send_packet(decoder.get(), nullptr);
  if (avcodec_receive_frame(decoder.get(), decoded.get()) < 0)
    throw Error("the camera's latest keyframe cannot be decoded");
  const bool is_full = decoded->color_range == AVCOL_RANGE_JPEG;
  const bool is_planar =
      decoded->format == AV_PIX_FMT_YUV420P || decoded->format == AV_PIX_FMT_YUVJ420P;
  const std::shared_ptr<AVFrame> picture =
      is_planar ? Ptr<AVFrame>(allocated(av_frame_clone(decoded.get())))
                : converted(*decoded, AV_PIX_FMT_YUV420P);

  Frame frame{gst::format_of(keyframe.caps.get(), {}), {}, {}};
  frame.format.width = picture->width;
  frame.format.height = picture->height;
  frame.format.pixels = PixelFormat::i420;
  frame.format.range = is_full ? ColorRange::full : ColorRange::limited;
  for (std::size_t i = 0; const PlaneShape& shape : plane_shapes(frame.format)) {
    frame.planes.push_back({{shape, picture->data[i], picture->linesize[i]}, picture});
    ++i;
  }
  return frame;
}

void HeaderRepeater::complete(Packet& packet) {
  if (!packet.is_keyframe) return;
  if (std::string own = headers_of(packet); !own.empty()) {
    headers_ = std::move(own);
  } else if (headers_.empty()) {
    packet.is_keyframe = false;
  } else {
    packet.bytes = gst::buffer_of(headers_ + gst::bytes_of(packet.bytes.get()));
  }
}

}  // namespace edgepipe::av
