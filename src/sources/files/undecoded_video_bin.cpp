#include <map>

#include "media/av/streams.hpp"
#include "sources/files/video_bin.hpp"

namespace edgepipe {
namespace {

class UndecodedVideoBin final : public VideoBin {
 public:
  UndecodedVideoBin(const BinContext& context, const FileSettings& settings,
                    std::unique_ptr<Demuxer> demuxer)
      : VideoBin(context, settings, std::move(demuxer)),
        codec_(track().codecpar->codec_id == AV_CODEC_ID_H264 ? VideoCodec::h264
                                                              : VideoCodec::h265) {
    const AVCodecParameters& codec = *track().codecpar;
    const gst::Ptr<GstCaps> caps = byte_stream_caps(codec_);
    gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, codec.width, "height", G_TYPE_INT,
                        codec.height, nullptr);
    av::add_fraction(caps.get(), "framerate", frame_rate());
    av::add_colors(caps.get(), codec.color_range, codec.color_space, codec.color_trc,
                   codec.color_primaries);
    const auto restart = [this] {
      reposition();
      lengths_.clear();
      has_ended_ = false;
    };
    gst::Pipeline::link({add_appsrc(caps.get(), restart), context.importer.input()});
  }

  std::string decoder() const override { return describe(codec_) + ", not decoded"; }

 private:
  gst::Ptr<GstSample> next_sample() override {
    constexpr std::size_t kMostReorderedFrames = 16;
    while (!has_ended_ && lengths_.size() <= kMostReorderedFrames) {
      const av::Ptr<AVPacket> packet = next_packet();
      has_ended_ = !packet;
      if (const std::optional time = packet ? av::time_of(*packet) : std::nullopt;
          time && (packet->flags & AV_PKT_FLAG_DISCARD) == 0)
        lengths_.emplace(*time, packet->duration);
    }
    if (lengths_.empty()) return nullptr;
    const auto earliest = lengths_.extract(lengths_.begin());
    note_frame(earliest.key(), earliest.mapped());
    return gst::sample_of(gst::Ptr<GstBuffer>(gst_buffer_new()));
  }

  VideoCodec codec_;
  std::multimap<Duration, Duration> lengths_;  ///< Of the frames that are read ahead, by time.
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<SourceBin> add_undecoded_video_bin(const BinContext& context,
                                                   const FileSettings& settings,
                                                   std::unique_ptr<Demuxer> demuxer) {
  return std::make_unique<UndecodedVideoBin>(context, settings, std::move(demuxer));
}

}  // namespace edgepipe
