#include "outputs/sound/track_reader.hpp"

#include <set>
#include <utility>

#include "base/error.hpp"
#include "media/containers/frame_clock.hpp"

namespace edgepipe {
namespace {

/// Sound is stored a little apart from its frames.
constexpr std::chrono::seconds kRunUp{5};

}  // namespace

TrackReader::TrackReader(const std::filesystem::path& path, int track,
                         std::optional<Duration> wanted_from, std::stop_token stop)
    : demuxer_(path, AVMEDIA_TYPE_AUDIO, track, std::move(stop)),
      wanted_from_(wanted_from),
      codec_(av::allocated(avcodec_parameters_alloc())) {
  av::check(avcodec_parameters_copy(codec_.get(), demuxer_.track().codecpar));
  demuxer_.on_loss([this](Duration from, Duration to) {
    if (!first_loss_ && to > wanted_from_) first_loss_ = from;
  });
  // AVI's stamps come from a byte rate, which some writers make up.
  has_read_ = demuxer_.file().is("avi");
  const av::Ptr<AVPacket> first = has_read_ ? demuxer_.read() : nullptr;
  if (const av::Ptr<AVPacket> second = first ? demuxer_.read() : nullptr)
    has_stamps_ = Duration(second->dts - first->dts) < kRunUp;
  start();
}

void TrackReader::start() {
  if (wanted_from_ > 2 * kRunUp && has_stamps_) {
    demuxer_.seek(wanted_from_.value_or(kRunUp) - kRunUp);
  } else if (has_read_) {
    demuxer_.rewind();
  }
  has_read_ = false;
  repair_ = 0;
  end_.reset();
  first_loss_.reset();
}

void TrackReader::strip_adts() {
  if (codec_->codec_id == AV_CODEC_ID_AAC && codec_->extradata_size == 0)
    adts_stripper_ = av::open_filter("aac_adtstoasc", codec_->codec_id);
}

void TrackReader::convert() {
  adts_stripper_.reset();
  if (has_read_) start();
  converter_.emplace(*demuxer_.track().codecpar);
}

av::Ptr<AVPacket> TrackReader::read() {
  const bool is_first = !has_read_;
  av::Ptr<AVPacket> packet =
      converter_ ? converter_->read([this] { return read_own(); }) : read_own();
  if (converter_ && !first_loss_ && converter_->first_failure() > wanted_from_)
    first_loss_ = converter_->first_failure();
  if (!packet) return nullptr;
  if (is_first && converter_) converter_->describe(*codec_);
  if (adts_stripper_) av::apply(*adts_stripper_, *packet, *codec_);
  if (const std::string_view headers = av::new_extradata(*packet);
      !headers.empty() && !converter_) {
    if (headers != av::bytes_at(codec_->extradata, codec_->extradata_size))
      throw Error("its format changes there");
    av_packet_free_side_data(packet.get());  // Matroska's muxer would write them over its header.
  }
  return packet;
}

av::Ptr<AVPacket> TrackReader::read_own() {
  has_read_ = true;
  while (av::Ptr<AVPacket> packet = demuxer_.read()) {
    if (!has_stamps_) packet->pts = packet->dts = AV_NOPTS_VALUE;
    const std::int64_t stamp = av::valid(packet->pts) ? packet->pts : packet->dts;
    if (!av::valid(stamp) && converter_) return packet;  // It counts the samples.
    packet->pts = av::valid(stamp) ? stamp + repair_ : end_.value_or(0);
    // What an edit list leaves out may prepare the decoder, but only before time 0 is it unheard.
    if ((packet->flags & AV_PKT_FLAG_DISCARD) != 0) {
      if (!end_ && packet->pts < 0 && Duration(packet->pts) + kRunUp > wanted_from_) return packet;
      continue;
    }
    if (end_ && !place_after(*end_, *packet)) continue;
    end_ = packet->pts + packet->duration;
    if (Duration(*end_) + kRunUp > wanted_from_) return packet;
  }
  return nullptr;
}

/// Returns false for a packet that the one before has covered: sound cannot hurry, as frames do.
bool TrackReader::place_after(std::int64_t end, AVPacket& packet) {
  if (Duration(end - packet.pts) > FrameClock::kReset + Duration(packet.duration))
    repair_ += end - std::exchange(packet.pts, end);
  // In MPEG-PS, a stamp may be that of the next packet. A true gap still shows at the one after.
  const bool is_one_late = std::abs(packet.pts - packet.duration - end) < packet.duration / 16;
  was_one_late_ = is_one_late && !was_one_late_ && demuxer_.file().is("mpeg");
  if (was_one_late_) packet.pts -= packet.duration;
  return converter_ || packet.pts + packet.duration * 3 / 4 >= end;
}

bool TrackReader::keeps_its_form(Duration until) {
  constexpr int kDecodedOneIn = 8;
  if (!demuxer_.file().is_mpeg_stream()) return true;
  const av::Ptr<AVCodecContext> decoder = av::open_decoder(*codec_);
  const av::Ptr<AVFrame> frame(av::allocated(av_frame_alloc()));
  std::set forms{std::pair(codec_->sample_rate, av::channels_of(*codec_))};
  for (std::int64_t count = 0; const av::Ptr<AVPacket> packet = read_own(); ++count) {
    if (Duration(packet->pts) > until || forms.size() > 1) break;
    if (count % kDecodedOneIn == 0) avcodec_send_packet(decoder.get(), packet.get());
    while (avcodec_receive_frame(decoder.get(), frame.get()) >= 0)
      forms.emplace(frame->sample_rate, av::channels_of(*frame));
  }
  start();
  return forms.size() == 1;
}

}  // namespace edgepipe
