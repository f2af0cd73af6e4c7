#include "media/av/aac.hpp"

#include <algorithm>
#include <array>

extern "C" {
#include <libavutil/opt.h>
}

namespace edgepipe::av {
namespace {

constexpr std::string_view kAacConfig = "\x11\x88";  // Low complexity, 48 kHz, one channel.

}  // namespace

const AVCodecParameters& aac_parameters() {
  static const Ptr<AVCodecParameters> kParameters = [] {
    Ptr<AVCodecParameters> codec(allocated(avcodec_parameters_alloc()));
    codec->codec_type = AVMEDIA_TYPE_AUDIO;
    codec->codec_id = AV_CODEC_ID_AAC;
    codec->sample_rate = kAacRate;
    codec->frame_size = kAacFrame;
    set_usual_layout(*codec, 1);
    set_extradata(*codec, kAacConfig);
    return codec;
  }();
  return *kParameters;
}

gst::Ptr<GstCaps> aac_caps() {
  return gst::Ptr<GstCaps>(gst_caps_new_simple(
      "audio/mpeg", "mpegversion", G_TYPE_INT, 4, "stream-format", G_TYPE_STRING, "raw", "rate",
      G_TYPE_INT, kAacRate, "channels", G_TYPE_INT, 1, "codec_data", GST_TYPE_BUFFER,
      gst::buffer_of(kAacConfig).get(), nullptr));
}

bool is_camera_sound(const AVCodecParameters& codec) {
  return codec.codec_id == AV_CODEC_ID_AAC && codec.sample_rate == kAacRate &&
         channels_of(codec) == 1;
}

const std::shared_ptr<GstBuffer>& silent_aac() {
  static const std::shared_ptr<GstBuffer> kSilence = [] {
    AacEncoder encoder;
    for (std::int64_t first = 0;; first += kAacFrame) {
      if (const std::optional packet = encoder.encode(std::array<float, kAacFrame>{}, first))
        return packet->bytes;
    }
  }();
  return kSilence;
}

AacEncoder::AacEncoder() {
  silence();
  const AVCodec* aac = avcodec_find_encoder_by_name("aac");
  encoder_.reset(allocated(avcodec_alloc_context3(aac)));
  set_usual_layout(*encoder_, 1);
  encoder_->sample_fmt = AV_SAMPLE_FMT_FLTP;
  encoder_->sample_rate = kAacRate;
  encoder_->time_base = {1, kAacRate};
  encoder_->bit_rate = 48'000;
  encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_BITEXACT;
  av_opt_set(encoder_->priv_data, "aac_coder", "fast", 0);
  check(avcodec_open2(encoder_.get(), aac, nullptr));
}

std::optional<SoundPacket> AacEncoder::encode(std::span<const float, kAacFrame> samples,
                                              std::int64_t first) {
  const Ptr<AVFrame> frame(allocated(av_frame_alloc()));
  set_usual_layout(*frame, 1);
  frame->format = AV_SAMPLE_FMT_FLTP;
  frame->sample_rate = kAacRate;
  frame->nb_samples = kAacFrame;
  frame->pts = first;
  check(av_frame_get_buffer(frame.get(), 0));
  // The encoder fails for good on a sample that is not finite.
  std::ranges::transform(samples, reinterpret_cast<float*>(frame->data[0]), [](float sample) {
    return std::isnan(sample) ? 0 : std::clamp(sample, -1.0F, 1.0F);
  });
  check(avcodec_send_frame(encoder_.get(), frame.get()));
  const Ptr<AVPacket> packet(allocated(av_packet_alloc()));
  if (avcodec_receive_packet(encoder_.get(), packet.get()) < 0) return std::nullopt;
  return SoundPacket{gst::buffer_of(bytes_at(packet->data, packet->size)),
                     Duration(av_rescale_q(packet->pts, encoder_->time_base, kNanosecond))};
}

}  // namespace edgepipe::av
