#include <fmt/core.h>

#include "media/av/raw_video.hpp"
#include "media/av/streams.hpp"
#include "sources/files/video_bin.hpp"

namespace edgepipe {
namespace {

/// For the codecs that no hardware decodes with the same pixels.
class LibavVideoBin final : public VideoBin {
 public:
  LibavVideoBin(const BinContext& context, const FileSettings& settings,
                std::unique_ptr<Demuxer> demuxer)
      : VideoBin(context, settings, std::move(demuxer)),
        pool_(context.media.device),
        decoder_(open()),
        name_(decoder_->codec->name) {
    gst::Pipeline::link({add_appsrc(nullptr, [this] { restart(); }), context.importer.input()});
  }

  std::string decoder() const override { return "FFmpeg's " + name_; }

 private:
  bool is_theora() const { return track().codecpar->codec_id == AV_CODEC_ID_THEORA; }

  av::Ptr<AVCodecContext> open() {
    // With more threads, Theora's decoder cannot follow a chained Ogg.
    return av::open_video_decoder(*track().codecpar, pool_, /*threads=*/is_theora() ? 1 : 0);
  }

  void restart() {
    reposition();
    decoder_ = open();
    whole_frames_ = 0;
    first_.reset();
  }

  int send_packet() {
    const av::Ptr<AVPacket> packet = next_packet();
    if (packet && !first_)
      first_ = {av::valid(packet->dts), (packet->flags & AV_PKT_FLAG_KEY) != 0};
    const int result = avcodec_send_packet(decoder_.get(), packet.get());
    // Each part of a chained Ogg has a comment, which the decoder refuses.
    return packet && is_theora() && packet->data[0] == 0x81 ? 0 : result;
  }

  gst::Ptr<GstSample> next_sample() override {
    av::Ptr<AVFrame> frame(av::allocated(av_frame_alloc()));
    for (int result = 0; (result = avcodec_receive_frame(decoder_.get(), frame.get())) < 0;) {
      if (result == AVERROR_EOF) return nullptr;
      if (result == AVERROR(EAGAIN)) result = send_packet();
      if (result == AVERROR(ENOMEM)) av::check(result);
      if (result < 0) note_failure();
    }
    // In AVI, a frame that only the end brings out has no time. After a seek it may be the first.
    std::optional time = av::valid(frame->best_effort_timestamp);
    if (!time && whole_frames_ == 0 && first_) time = first_->time;
#if LIBAVUTIL_VERSION_MAJOR < 58
    note_frame(time, Duration(frame->pkt_duration));
#else
    note_frame(time, Duration(frame->duration));
#endif
    frame->decode_error_flags != 0 ? note_failure() : void(++whole_frames_);
    if (const std::string loss = av::loss_of(*frame); !loss.empty()) note_caveat(loss);
    gst::Ptr<GstSample> sample = av::sample_of(std::move(frame));
    av::add_fraction(gst_sample_get_caps(sample.get()), "framerate", frame_rate());
    return sample;
  }

  void note_failure() {
    // A clip may begin with frames that refer to what was cut off.
    if (whole_frames_ == 0 && !(first_ && first_->is_keyframe)) return;
    const Duration time = since_first_frame(latest_time());
    note_damage(fmt::format("it is damaged or cut short at {:.1f} s", to_seconds(time)), time,
                time + std::chrono::seconds(1));
  }

  struct FirstPacket {
    std::optional<Duration> time;
    bool is_keyframe;
  };

  Pool pool_;
  av::Ptr<AVCodecContext> decoder_;
  std::string name_;
  std::optional<FirstPacket> first_;
  std::int64_t whole_frames_ = 0;
};

}  // namespace

std::unique_ptr<SourceBin> add_libav_video_bin(const BinContext& context,
                                               const FileSettings& settings,
                                               std::unique_ptr<Demuxer> demuxer) {
  return std::make_unique<LibavVideoBin>(context, settings, std::move(demuxer));
}

}  // namespace edgepipe
