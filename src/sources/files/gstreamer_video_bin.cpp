#include <fmt/core.h>

#include "base/error.hpp"
#include "media/av/streams.hpp"
#include "media/containers/slice_type.hpp"
#include "sources/decoding/decoder_bin.hpp"
#include "sources/files/pending_frames.hpp"
#include "sources/files/video_bin.hpp"

namespace edgepipe {
namespace {

class GstreamerVideoBin final : public VideoBin {
 public:
  GstreamerVideoBin(const BinContext& context, const FileSettings& settings,
                    std::unique_ptr<Demuxer> demuxer)
      : VideoBin(context, settings, std::move(demuxer)),
        is_h264_(track().codecpar->codec_id == AV_CODEC_ID_H264),
        is_h26x_(is_h264_ || track().codecpar->codec_id == AV_CODEC_ID_HEVC),
        may_have_fields_(track().codecpar->field_order > AV_FIELD_PROGRESSIVE),
        decoding_(context) {
    gst::Pipeline::link({add_appsrc(nullptr, [this] { restart(); }), decoding_.decodebin()});
    gst::add_probe(context.importer.sink(), "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
                   [this](GstPadProbeInfo* info) { return on_output(info); });
  }

  std::string decoder() const override { return decoding_.decoder(); }
  StreamTags stream_tags() const override { return decoding_.stream_tags(); }
  void observe(GstMessage* message) override { decoding_.observe(message); }
  std::string explain(const gst::ErrorReport& report) const override {
    return decoding_.explain_format(report).value_or(
        fmt::format("it is damaged or not supported ({})", report.error->message));
  }

  std::string damage() const override {
    const std::scoped_lock lock(pending_mutex_);
    // Elsewhere, a packet need not be a frame.
    const bool has_lost = has_given_a_frame_ && lost_ > unknown_ && is_h26x_ && !may_have_fields_;
    if (!has_lost || !noted_damage().empty()) return VideoBin::damage();
    return fmt::format("it is damaged: {} of its frames could not be decoded", lost_ - unknown_);
  }

 private:
  SliceType type_of(const AVPacket& packet) const {
    return is_h26x_ ? slice_type_of(packet, *track().codecpar) : SliceType::idr;
  }

  bool can_start_at(const AVPacket& keyframe) const override {
    // Without its time, there is no telling where an open GOP's frames belong.
    const SliceType type = type_of(keyframe);
    return type == SliceType::idr || (type == SliceType::intra && av::valid(keyframe.pts));
  }

  /// NVDEC gives the stamp of a packet that it skips to the next, so those are never sent.
  av::Ptr<AVPacket> next_decodable_packet() {
    for (av::Ptr<AVPacket> packet; (packet = next_packet());) {
      const bool is_key = (packet->flags & AV_PKT_FLAG_KEY) != 0;
      if (pending_ && is_key) is_in_first_gop_ = false;
      const SliceType type = is_in_first_gop_ ? type_of(*packet) : SliceType::other;
      if (type == SliceType::garbled && !has_given_a_frame_)
        note_damage("it is damaged at its start", {}, std::chrono::seconds(1));
      if (pending_ ? type != SliceType::skipped : is_key && type != SliceType::garbled)
        return packet;
    }
    if (!pending_)
      throw Error(noted_damage().empty() ? "it has no keyframe, so no picture can be decoded"
                                         : noted_damage());
    return nullptr;
  }

  void restart() {
    reposition();
    const std::scoped_lock lock(pending_mutex_);
    pending_.reset();
    is_in_first_gop_ = true;
  }

  gst::Ptr<GstSample> next_sample() override {
    const bool is_first = !pending_;
    const std::shared_ptr<AVPacket> packet = next_decodable_packet();
    if (!packet) return nullptr;

    const AVCodecParameters& codec = *track().codecpar;
    const gst::Ptr<GstBuffer> buffer(gst_buffer_new());
    const bool has_start_codes = is_h26x_ && av::is_byte_stream(codec);
    if (is_first && has_start_codes && codec.extradata_size > 0) {
      // AVI may have the headers nowhere else, and a camera only at its start.
      const gst::Ptr<GstBuffer> headers(
          gst_buffer_new_memdup(codec.extradata, codec.extradata_size));
      gst_buffer_append_memory(buffer.get(), gst_buffer_get_memory(headers.get(), 0));
    }
    // libavformat may leave it the first zero of the next frame, which would then get its stamp.
    while (has_start_codes && packet->size > 1 && packet->data[packet->size - 1] == 0)
      --packet->size;
    gst_buffer_append_memory(buffer.get(), gst::wrap(packet->data, packet->size, packet).release());
    if ((packet->flags & AV_PKT_FLAG_KEY) == 0)
      gst_buffer_set_flags(buffer.get(), GST_BUFFER_FLAG_DELTA_UNIT);
    if (const std::optional stamp = add_pending(*packet)) buffer->pts = stamp->count();
    if (!is_first && av::new_extradata(*packet).empty()) return gst::sample_of(buffer);
    const gst::Ptr<GstCaps> caps = av::caps_of(track());
    if (!is_elementary()) av::add_fraction(caps.get(), "framerate", frame_rate());
    return gst::sample_of(buffer, caps.get());
  }

  std::optional<Duration> add_pending(const AVPacket& packet) {
    const std::scoped_lock lock(pending_mutex_);
    const bool starts_open = !pending_ && is_h264_ && type_of(packet) != SliceType::idr;
    follows_open_start_ = starts_open || (follows_open_start_ && pending_ &&
                                          type_of(packet) == SliceType::bidirectional);
    if (!pending_) {
      is_recovering_ = starts_open;
      pending_.emplace(
          track().codecpar->video_delay > 0 && !may_have_fields_, [this](Duration time) {
            if (!is_recovering_ && is_wanted(since_first_frame(time), since_first_frame(time)))
              ++lost_;
          });
    }
    if (is_elementary()) return std::nullopt;
    if (follows_open_start_ && !starts_open && !av::valid(packet.pts))
      return pending_->add_leading();
    return pending_->add(packet, starts_open);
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
    has_given_a_frame_ = true;
    note_frame(entry.time, may_have_fields_ ? Duration{} : entry.duration);
    return GST_PAD_PROBE_OK;
  }

  bool is_h264_;
  bool is_h26x_;
  bool is_in_first_gop_ = true;
  bool follows_open_start_ = false;  ///< With nothing but B-frames in between.
  std::atomic<bool> has_given_a_frame_ = false;

  mutable std::mutex pending_mutex_;
  bool may_have_fields_;  ///< Each of which is a packet.
  std::optional<PendingFrames> pending_;
  bool is_recovering_ = false;  ///< From a start at which no whole picture was to be had.
  std::int64_t lost_ = 0;
  std::int64_t unknown_ = 0;  ///< Frames that have come with another stamp than was given.

  DecoderBin decoding_;
};

}  // namespace

std::unique_ptr<SourceBin> add_gstreamer_video_bin(const BinContext& context,
                                                   const FileSettings& settings,
                                                   std::unique_ptr<Demuxer> demuxer) {
  return std::make_unique<GstreamerVideoBin>(context, settings, std::move(demuxer));
}

}  // namespace edgepipe
