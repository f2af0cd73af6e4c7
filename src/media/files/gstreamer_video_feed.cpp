#include <fmt/core.h>

#include "media/av/streams.hpp"
#include "media/files/pending_frames.hpp"
#include "media/files/video_feed.hpp"

namespace edgepipe {
namespace {

enum class H264Picture { idr, intra, other };

/// Of H.264, by its first slice. libavformat calls all three keyframes: the last may begin a
/// refresh that takes many frames.
H264Picture kind_of_h264(const AVPacket& packet, const AVCodecParameters& codec) {
  const std::string_view bytes = av::bytes_at(packet.data, packet.size);
  const std::size_t prefix = av::is_byte_stream(codec) ? 0 : codec.extradata[4] % 4 + 1;
  for (std::size_t at = 0, length = 0; at < bytes.size(); at += length) {
    if (prefix == 0) at = std::min(bytes.find({"\0\0\1", 3}, at), bytes.size()) + 3;
    if (at + prefix + 2 > bytes.size()) break;
    length = 0;
    for (const std::size_t end = at + prefix; at < end; ++at)
      length = 256 * length + packet.data[at];
    const int type = packet.data[at] % 32;
    const int header = packet.data[at + 1];  // The first macroblock, and slice type 2 or 7.
    if (type == 5) return H264Picture::idr;
    if (type == 1)
      return header / 16 == 0xb || header == 0x88 ? H264Picture::intra : H264Picture::other;
  }
  return H264Picture::other;
}

class GstreamerVideoFeed final : public VideoFeed {
 public:
  GstreamerVideoFeed(const FeedSite& site, std::unique_ptr<Demuxer> demuxer)
      : VideoFeed(site, std::move(demuxer)),
        is_h264_(track().codecpar->codec_id == AV_CODEC_ID_H264),
        is_h26x_(is_h264_ || track().codecpar->codec_id == AV_CODEC_ID_HEVC),
        may_have_fields_(track().codecpar->field_order > AV_FIELD_PROGRESSIVE) {
    const auto explain = [](const gst::ErrorReport& report) {
      return fmt::format("it is damaged or not supported ({})", report.error->message);
    };
    decoding_ =
        add_decoder_feed(site, add_source(site.pipeline, nullptr, /*can_restart=*/true), explain);
    gst::add_probe(site.intake.sink(), "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
                   [this](GstPadProbeInfo* info) { return on_output(info); });
  }

  std::string decoder() const override { return decoding_->decoder(); }
  StreamTags stream_tags() const override { return decoding_->stream_tags(); }
  void observe(GstMessage* message) override { decoding_->observe(message); }
  std::string explain(const gst::ErrorReport& report) const override {
    return decoding_->explain(report);
  }
  FrameFacts facts_of(const GstBuffer& /*frame*/) const override { return latest_; }

  std::string damage() const override {
    const std::scoped_lock lock(pending_mutex_);
    // Elsewhere, a packet need not be a frame.
    const bool has_lost = lost_ > unknown_ && is_h26x_ && !may_have_fields_;
    if (!has_lost || !VideoFeed::damage().empty()) return VideoFeed::damage();
    return fmt::format("it is damaged: {} of its frames could not be decoded", lost_ - unknown_);
  }

 private:
  bool can_start_at(const AVPacket& keyframe) const override {
    const H264Picture kind =
        is_h264_ ? kind_of_h264(keyframe, *track().codecpar) : H264Picture::intra;
    // Without its time, there is no telling which of the frames after it are shown before it.
    return kind == H264Picture::idr || (kind == H264Picture::intra && av::valid(keyframe.pts));
  }

  void restart() override {
    VideoFeed::restart();
    const std::scoped_lock lock(pending_mutex_);
    pending_.reset();
  }

  gst::Ptr<GstSample> next_sample() override {
    std::shared_ptr<AVPacket> packet = next_packet();
    const auto is_key = [&] { return (packet->flags & AV_PKT_FLAG_KEY) != 0; };
    const bool is_first = !pending_;
    while (packet && is_first && !is_key()) packet = next_packet();
    if (!packet) return nullptr;

    const AVCodecParameters& codec = *track().codecpar;
    const gst::Ptr<GstBuffer> buffer(gst_buffer_new());
    if (is_first && is_h26x_ && av::is_byte_stream(codec) && codec.extradata_size > 0) {
      // AVI may have the headers nowhere else, and a camera only at its start.
      const gst::Ptr<GstBuffer> headers(
          gst_buffer_new_memdup(codec.extradata, codec.extradata_size));
      gst_buffer_append_memory(buffer.get(), gst_buffer_get_memory(headers.get(), 0));
    }
    gst_buffer_append_memory(buffer.get(), gst::wrap(packet->data, packet->size, packet).release());
    if (!is_key()) gst_buffer_set_flags(buffer.get(), GST_BUFFER_FLAG_DELTA_UNIT);
    if (const std::optional stamp = add_pending(*packet)) buffer->pts = stamp->count();
    if (!is_first && av::new_extradata(*packet).empty()) return gst::sample_of(buffer);
    const gst::Ptr<GstCaps> caps = av::caps_of(track());
    if (!is_bare()) describe(caps.get());
    return gst::sample_of(buffer, caps.get());
  }

  std::optional<Duration> add_pending(const AVPacket& packet) {
    const std::scoped_lock lock(pending_mutex_);
    const bool starts_open =
        !pending_ && is_h264_ && kind_of_h264(packet, *track().codecpar) != H264Picture::idr;
    if (!pending_) {
      is_recovering_ = starts_open;
      pending_.emplace(
          track().codecpar->video_delay > 0 && !may_have_fields_, [this](Duration time) {
            if (!is_recovering_ && is_wanted(since_first_frame(time), since_first_frame(time)))
              ++lost_;
          });
    }
    return is_bare() ? std::nullopt : pending_->add(packet, starts_open);
  }

  GstPadProbeReturn on_output(GstPadProbeInfo* info) {
    const std::scoped_lock lock(pending_mutex_);
    if (!pending_) return GST_PAD_PROBE_OK;
    if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) == 0) {
      if (gst_pad_probe_info_get_event(info)->type == GST_EVENT_EOS) pending_->finish();
      return GST_PAD_PROBE_OK;
    }
    GstBuffer* frame = gst_pad_probe_info_get_buffer(info);
    if (GST_BUFFER_FLAG_IS_SET(frame, GST_VIDEO_BUFFER_FLAG_INTERLACED)) may_have_fields_ = true;
    const PendingFrames::Entry entry = pending_->take(gst::valid(frame->pts));
    if (entry.is_hidden) return GST_PAD_PROBE_DROP;
    if (!entry.time) ++unknown_;
    is_recovering_ = false;
    latest_ = facts_at(entry.time, may_have_fields_ ? Duration{} : entry.duration);
    return GST_PAD_PROBE_OK;
  }

  bool is_h264_;
  bool is_h26x_;
  std::unique_ptr<Feed> decoding_;
  FrameFacts latest_;

  mutable std::mutex pending_mutex_;
  bool may_have_fields_;  ///< Each of which is a packet.
  std::optional<PendingFrames> pending_;
  bool is_recovering_ = false;  ///< From a start at which no whole picture was to be had.
  std::int64_t lost_ = 0;
  std::int64_t unknown_ = 0;  ///< Frames that have come with another stamp than was given.
};

}  // namespace

std::unique_ptr<Feed> add_gstreamer_video_feed(const FeedSite& site,
                                               std::unique_ptr<Demuxer> demuxer) {
  return std::make_unique<GstreamerVideoFeed>(site, std::move(demuxer));
}

}  // namespace edgepipe
