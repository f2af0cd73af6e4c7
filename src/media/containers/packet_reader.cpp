#include "media/containers/packet_reader.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "media/av/streams.hpp"
#include "media/gst/caps.hpp"

namespace edgepipe {
namespace {

/// Containers round their times to a millisecond.
constexpr std::chrono::milliseconds kRoundingOfTimes{1};

}  // namespace

PacketReader::PacketReader(const std::filesystem::path& path)
    : demuxer_(path, AVMEDIA_TYPE_VIDEO, 0, {}) {
  gst::start();
  describe();
  const std::optional first = read();
  if (!first) throw Error("it has no frame with a time");
  origin_ = first->start;
}

void PacketReader::select(Duration from, Duration to) {
  to_ = to;
  demuxer_.on_loss([this, from](Duration /*since*/, Duration until) {
    if (until == Duration::max()) {
      is_cut_off_ = true;
    } else if (until > origin_ + from) {
      has_lost_frames_ = true;
    }
  });
  // A seek may land after the keyframe that is wanted.
  const bool has_sought = demuxer_.seek(origin_ + from - std::chrono::seconds(30));
  find_start(from);
  if (!has_sought || (!ahead_.empty() && first_ <= from)) return;
  demuxer_.rewind();
  is_cut_off_ = false;
  find_start(from);
}

void PacketReader::describe() {
  const AVStream& track = demuxer_.track();
  const AVCodecParameters& codec = *track.codecpar;
  const bool is_h264 = codec.codec_id == AV_CODEC_ID_H264;
  if (!is_h264 && codec.codec_id != AV_CODEC_ID_HEVC) throw Error("it is neither H.264 nor H.265");
  caps_ = byte_stream_caps(is_h264 ? VideoCodec::h264 : VideoCodec::h265);
  gst_caps_set_simple(caps_.get(), "width", G_TYPE_INT, codec.width, "height", G_TYPE_INT,
                      codec.height, nullptr);
  av::add_fraction(
      caps_.get(), "pixel-aspect-ratio",
      track.sample_aspect_ratio.num > 0 ? track.sample_aspect_ratio : codec.sample_aspect_ratio);
  av::add_colors(caps_.get(), codec.color_range, codec.color_space, codec.color_trc,
                 codec.color_primaries);
  // H.264's players follow the headers in the stream. In MP4, H.265 has only those of the file.
  kind_ = fmt::format("{} {}x{} {} {} {}", is_h264, codec.width, codec.height,
                      codec.color_range == AVCOL_RANGE_JPEG, static_cast<int>(codec.color_space),
                      is_h264 ? "" : av::bytes_at(codec.extradata, codec.extradata_size));

  AVBSFContext* filter = nullptr;
  av::check(
      av_bsf_alloc(av_bsf_get_by_name(is_h264 ? "h264_mp4toannexb" : "hevc_mp4toannexb"), &filter));
  to_byte_stream_.reset(filter);
  av::check(avcodec_parameters_copy(filter->par_in, &codec));
  av::check(av_bsf_init(filter));
}

PlaneShape PacketReader::size() const { return gst::size_of(caps_.get()); }

std::optional<Packet> PacketReader::read() {
  while (const av::Ptr<AVPacket> packet = demuxer_.read()) {
    const std::optional time = av::time_of(*packet);
    has_lost_frames_ = has_lost_frames_ || is_cut_off_;
    is_cut_off_ = !time || (packet->flags & AV_PKT_FLAG_CORRUPT) != 0 ||
                  av_bsf_send_packet(to_byte_stream_.get(), packet.get()) < 0 ||
                  av_bsf_receive_packet(to_byte_stream_.get(), packet.get()) < 0;
    if (is_cut_off_ || !time) continue;
    const Duration duration(packet->duration);
    // Matroska has no times of decoding, so the first few are unknown.
    const Duration guess = ahead_.empty()
                               ? *time - duration * demuxer_.track().codecpar->video_delay
                               : origin_ + ahead_.back().decoded + duration;
    Packet made{gst::buffer_of(av::bytes_at(packet->data, packet->size)),
                caps_,
                *time - origin_,
                av::valid(packet->dts).value_or(guess) - origin_,
                duration,
                (packet->flags & AV_PKT_FLAG_KEY) != 0};
    headers_.complete(made);
    return made;
  }
  return std::nullopt;
}

/// Keeps the packets from each keyframe on, until it is plain that no later one will do.
void PacketReader::find_start(Duration from) {
  constexpr std::size_t kMostReordered = 16;
  ahead_.clear();
  Duration end{};
  std::size_t past = 0;
  for (std::optional<Packet> packet; past < kMostReordered && (packet = read());) {
    if (packet->is_keyframe && packet->start <= from + kRoundingOfTimes) ahead_.clear();
    if (ahead_.empty() && !packet->is_keyframe) continue;
    end = std::max(end, packet->start + packet->duration);
    past += packet->start > from ? 1 : 0;
    ahead_.push_back(std::move(*packet));
  }
  if (end <= from + kRoundingOfTimes && from > Duration{}) ahead_.clear();
  first_ = newest_ = newest_end_ = ahead_.empty() ? Duration{} : ahead_.front().start;
}

std::optional<Packet> PacketReader::next() {
  while (!has_ended_) {
    std::optional packet = ahead_.empty() ? read() : std::optional(std::move(ahead_.front()));
    if (!ahead_.empty()) ahead_.pop_front();
    if (!packet) break;
    if (packet->start < first_) continue;  // It needs frames from before the keyframe.
    // Those that are shown earlier may follow it, so only a new latest can be the first left out.
    const bool is_latest = packet->start > newest_;
    if (is_latest && std::min(newest_end_, packet->start) + kRoundingOfTimes >= to_) break;
    newest_ = std::max(newest_, packet->start);
    newest_end_ = std::max(newest_end_, packet->start + packet->duration);
    return packet;
  }
  has_ended_ = true;
  return std::nullopt;
}

}  // namespace edgepipe
