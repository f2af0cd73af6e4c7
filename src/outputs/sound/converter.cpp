#include "outputs/sound/converter.hpp"

#include <utility>

extern "C" {
#include <libavutil/opt.h>
}

namespace edgepipe {
namespace {

constexpr int kConvertedRate = 48'000;
constexpr int kAacFrameSamples = 1024;

}  // namespace

av::Ptr<AVPacket> SoundConverter::read(const std::function<av::Ptr<AVPacket>()>& source) {
  av::Ptr<AVPacket> packet(av::allocated(av_packet_alloc()));
  const av::Ptr<AVFrame> frame(av::allocated(av_frame_alloc()));
  while (true) {
    const int encoded =
        encoder_ ? avcodec_receive_packet(encoder_.get(), packet.get()) : AVERROR(EAGAIN);
    if (encoded == AVERROR_EOF || (has_decoded_all_ && !encoder_)) return nullptr;
    if (encoded != AVERROR(EAGAIN)) {
      av::check(encoded);
      av_packet_rescale_ts(packet.get(), encoder_->time_base, av::kNanosecond);
      return packet;
    }
    // The resampler keeps some samples back for its filter.
    if (has_decoded_all_ || (resampler_ && swr_get_delay(resampler_.get(), kConvertedRate) >
                                               kAacFrameSamples * 5 / 4)) {
      encode();
    } else {
      decode(*frame, source);
    }
  }
}

void SoundConverter::decode(AVFrame& frame, const std::function<av::Ptr<AVPacket>()>& source) {
  int result = avcodec_receive_frame(decoder_.get(), &frame);
  if (result >= 0) resample(frame);
  has_decoded_all_ = result == AVERROR_EOF;
  if (result == AVERROR(EAGAIN)) result = avcodec_send_packet(decoder_.get(), source().get());
  if (result < 0 && !has_decoded_all_ && encoder_ && !first_failure_)
    first_failure_ = Duration(av_rescale_q(next_sample_, encoder_->time_base, av::kNanosecond));
}

void SoundConverter::open_encoder(int channels) {
  const AVCodec* aac = avcodec_find_encoder_by_name("aac");
  encoder_.reset(av::allocated(avcodec_alloc_context3(aac)));
  // Many players take no other layouts of AAC.
  av::set_usual_layout(*encoder_, channels > 4 ? 6 : std::min(channels, 2));
  encoder_->sample_fmt = AV_SAMPLE_FMT_FLTP;
  encoder_->sample_rate = kConvertedRate;
  encoder_->time_base = {1, kConvertedRate};
  encoder_->bit_rate = std::int64_t{64'000} * av::channels_of(*encoder_);
  encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_BITEXACT;
  av::check(avcodec_open2(encoder_.get(), aac, nullptr));
}

av::Ptr<AVFrame> SoundConverter::new_frame() const {
  av::Ptr<AVFrame> frame(av::allocated(av_frame_alloc()));
  av::set_usual_layout(*frame, av::channels_of(*encoder_));
  frame->format = AV_SAMPLE_FMT_FLTP;
  frame->sample_rate = kConvertedRate;
  frame->nb_samples = kAacFrameSamples;
  av::check(av_frame_get_buffer(frame.get(), 0));
  return frame;
}

void SoundConverter::resample(AVFrame& decoded) {
  constexpr std::int64_t kJitter = kConvertedRate / 25;  // Cameras stamp their sound as it comes.
  const std::array form{decoded.format, decoded.sample_rate, av::channels_of(decoded)};
  const bool is_first = !encoder_;
  const bool is_new = form != std::exchange(form_, form);
  if (is_first) open_encoder(form[2]);
  if (is_new) {
    if (!av::has_layout(decoded)) av::set_usual_layout(decoded, form[2]);
    resampler_.reset(av::allocated(swr_alloc()));
    av::check(swr_config_frame(resampler_.get(), new_frame().get(), &decoded));
    av::check(
        av_opt_set_double(resampler_.get(), "rematrix_maxval", 1, 0));  // A downmix is not to clip.
    av::check(swr_init(resampler_.get()));
  }
  if (av::valid(decoded.pts)) {
    const std::int64_t late = av_rescale_q(decoded.pts, av::kNanosecond, encoder_->time_base) -
                              swr_get_delay(resampler_.get(), kConvertedRate) - next_sample_;
    if (!is_new && late < -kJitter) return;  // Sound cannot hurry, as frames do.
    if (is_first || late > (is_new ? 0 : kJitter)) next_sample_ += late;
  }
  av::check(swr_convert(resampler_.get(), nullptr, 0,
                        const_cast<const std::uint8_t**>(decoded.extended_data),
                        decoded.nb_samples));
}

void SoundConverter::encode() {
  std::array<const std::uint8_t*, 64> nothing{};  // Null in its place would be the end.
  const av::Ptr<AVFrame> frame = new_frame();
  frame->nb_samples =
      av::check(swr_convert(resampler_.get(), frame->extended_data, kAacFrameSamples,
                            has_decoded_all_ ? nullptr : nothing.data(), 0));
  frame->pts = std::exchange(next_sample_, next_sample_ + frame->nb_samples);
  av::check(avcodec_send_frame(encoder_.get(), frame->nb_samples > 0 ? frame.get() : nullptr));
}

}  // namespace edgepipe
