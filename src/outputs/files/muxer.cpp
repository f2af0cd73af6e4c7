#include "outputs/files/muxer.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <gst/tag/tag.h>

#include "base/dates.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "media/av/aac.hpp"
#include "media/av/streams.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kWriteBackInterval{1};

const char* format_name(Container container) {
  if (container == Container::mp4) return "mp4";
  return container == Container::mkv ? "matroska" : "mpegts";
}

/// With `in_fragments`, no more than half a second is held back. MPEG-TS holds nothing back anyway.
const char* format_options(Container container, bool in_fragments) {
  if (container == Container::mkv) return in_fragments ? "cluster_time_limit=500" : "";
  if (container == Container::mp4) {
    return in_fragments ? "movflags=write_colr+empty_moov+default_base_moof+frag_keyframe:"
                          "frag_duration=500000"
                        : "movflags=write_colr:movie_timescale=10000";  // FFmpeg 4.4 has only 1000.
  }
  // Times start at an hour, so that the clock and the decoding times before them are positive.
  return "output_ts_offset=3600:mpegts_copyts=1:max_delay=700000:pes_payload_size=0";
}

/// The tag for a date with a fraction of a second. MPEG-TS has only names.
const char* start_tag(bool is_ts) { return is_ts ? "service_name" : "date"; }

void set_tags(AVFormatContext& file, const FileTags& tags) {
  if (!tags.location.empty()) av_dict_set(&file.metadata, "location", tags.location.c_str(), 0);
  if (!tags.date) return;
  const std::tm date = fmt::gmtime(std::chrono::system_clock::to_time_t(*tags.date));
  av_dict_set(&file.metadata, "creation_time", fmt::format("{:%FT%TZ}", date).c_str(), 0);
}

}  // namespace

template <typename Work>
void Muxer::naming_the_target(const Work& work) const {
  try {
    work();
  } catch (const Error& error) {
    throw Error(cannot_write(label_, error.what()));
  }
}

Muxer::Muxer(PendingFile& file, const VideoTarget& target, const Packet* keyframe, Setting setting)
    : file_(&file),
      label_(target.label),
      container_(target.container),
      setting_(std::move(setting)),
      writer_(file.descriptor(), setting_.stop) {
  open(keyframe);
}

Muxer::Muxer(std::string& bytes, const VideoTarget& target, const Packet& keyframe, Setting setting)
    : label_(target.label),
      container_(target.container),
      setting_(std::move(setting)),
      writer_(bytes) {
  open(&keyframe);
}

void Muxer::open(const Packet* keyframe) {
  if (setting_.has_camera_sound) setting_.sound = {{&av::aac_parameters()}};
  last_decoded_.assign(1 + setting_.sound.size(), INT64_MIN);
  av::silence();
  naming_the_target([&] {
    AVFormatContext* made = nullptr;
    av::check(avformat_alloc_output_context2(&made, nullptr, format_name(container_), nullptr));
    context_.reset(made);
    if (keyframe != nullptr) {
      AVStream& video = *av::allocated(avformat_new_stream(made, nullptr));
      av::describe_video(video, *keyframe);
      video.disposition = AV_DISPOSITION_DEFAULT;
      // Apple's players take H.265 under no other name.
      if (container_ == Container::mp4 && video.codecpar->codec_id == AV_CODEC_ID_HEVC)
        video.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    }
    for (const SoundTrack& track : setting_.sound) add_sound(track);
    set_tags(*made, setting_.tags);
    if (setting_.start)
      av_dict_set(&made->metadata, start_tag(container_ == Container::ts),
                  iso_date(*setting_.start).c_str(), 0);
    write_header();
  });
}

std::optional<Date> Muxer::start_of(const AVFormatContext& file) {
  const bool is_ts = file.nb_programs > 0;
  try {
    return parse_date(av::tag(is_ts ? file.programs[0]->metadata : file.metadata, start_tag(is_ts)),
                      {});
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

bool Muxer::takes(const VideoTarget& target, const AVCodecParameters& codec,
                  const AVPacket& first) {
  try {
    PendingFile nowhere("/dev/null", /*overwrite=*/true);
    Muxer trial(nowhere, target, nullptr, {.shift = Duration(-first.pts), .sound = {{&codec}}});
    trial.write_sound(0, av::Ptr<AVPacket>(av::allocated(av_packet_clone(&first))));
    trial.finish();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void Muxer::add_sound(const SoundTrack& track) {
  AVStream& stream = *av::allocated(avformat_new_stream(context_.get(), nullptr));
  AVCodecParameters& codec = *stream.codecpar;
  av::check(avcodec_parameters_copy(&codec, track.codec));
  codec.codec_tag = 0;
  // Only Matroska can say how much of Opus's start is not to be heard.
  if (container_ != Container::mkv || codec.codec_id != AV_CODEC_ID_OPUS) codec.initial_padding = 0;
  stream.time_base = {1, codec.sample_rate};
  if (stream.index <= 1) stream.disposition = AV_DISPOSITION_DEFAULT;
  if (track.language.empty()) return;
  const auto three_letters = container_ == Container::mp4 ? gst_tag_get_language_code_iso_639_2T
                                                          : gst_tag_get_language_code_iso_639_2B;
  av_dict_set(&stream.metadata, "language", three_letters(track.language.c_str()), 0);
}

void Muxer::write_header() {
  context_->pb = writer_.io();
  context_->flags |= AVFMT_FLAG_BITEXACT;
  context_->flush_packets = 0;
  context_->avoid_negative_ts = 0;
  context_->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;  // For MP3 below 16 kHz.
  AVDictionary* options = nullptr;
  const bool in_fragments = setting_.survives_kill || !writer_.can_seek();
  av_dict_parse_string(&options, format_options(container_, in_fragments), "=", ":", 0);
  if (container_ == Container::mp4 && in_fragments) {
    const bool is_live = setting_.survives_kill || file_ == nullptr;
    if (is_live && (setting_.has_camera_sound || setting_.sound.empty())) {
      // Each track then has its true times, which would otherwise count from its own first packet.
      av_dict_set(&options, "movflags", "+frag_discont", AV_DICT_APPEND);
      av_dict_set(&options, "use_editlist", "0", 0);
    } else {
      // The header then waits for the first packets, and has their start times and AC-3's settings.
      av_dict_set(&options, "movflags", "+delay_moov", AV_DICT_APPEND);
    }
  }
  const int result = avformat_write_header(context_.get(), &options);
  av_dict_free(&options);
  av::check(result);
  writer_.flush();
  header_bytes_ = writer_.written();
}

void Muxer::write(const Packet& frame) {
  const av::Ptr<AVPacket> packet = av::packet_of(frame.bytes.get());
  packet->flags = frame.is_keyframe ? AV_PKT_FLAG_KEY : 0;
  packet->pts = frame.start.count();
  packet->dts = frame.decoded.count();
  packet->duration = frame.duration.count();
  if (container_ == Container::mp4)
    shorten_pause_before(frame.start, context_->streams[0]->time_base);
  send(*packet);
  if (!setting_.has_camera_sound) return;
  for (const auto& [bytes, start] : frame.sound) {
    av::Ptr<AVPacket> sound = av::packet_of(bytes.get());
    sound->pts = start.count();
    sound->duration = av::kAacFrameTime.count();
    if (start + setting_.shift >= Duration{}) write_sound(0, std::move(sound));
  }
}

void Muxer::write_sound(std::size_t track, av::Ptr<AVPacket> packet) {
  packet->stream_index = static_cast<int>(context_->nb_streams - setting_.sound.size() + track);
  packet->flags = AV_PKT_FLAG_KEY;
#if LIBAVFORMAT_VERSION_MAJOR < 60
  // Matroska stores times that are later by Opus's padding. FFmpeg 6 sees to that itself.
  packet->pts += av::padding_of(*context_->streams[packet->stream_index]->codecpar).count();
#endif
  packet->dts = packet->pts;
  send(*packet);
}

void Muxer::send(AVPacket& packet) {
  const auto ticks = [&](std::int64_t nanoseconds) {
    const auto pause = pauses_.upper_bound(Duration(nanoseconds));
    const Duration left_out = pause == pauses_.begin() ? Duration{} : std::prev(pause)->second;
    return av_rescale_q(nanoseconds + (setting_.shift - left_out).count(), av::kNanosecond,
                        context_->streams[packet.stream_index]->time_base);
  };
  packet.duration =
      std::clamp<std::int64_t>(ticks(packet.pts + packet.duration) - ticks(packet.pts), 1, INT_MAX);
  // A camera's frames may come closer together than one tick.
  std::int64_t& last_decoded = last_decoded_[packet.stream_index];
  packet.dts = last_decoded = std::max(ticks(packet.dts), last_decoded + 1);
  packet.pts = std::max(ticks(packet.pts), packet.dts);
  naming_the_target([&] {
    av::check(av_write_frame(context_.get(), &packet));
    if (setting_.survives_kill || !writer_.can_seek()) writer_.flush();
  });
  if (setting_.survives_kill && writer_.written() > header_bytes_) secure();
}

/// MP4 counts the time between two frames in 31 bits, which last 6 hours or more.
void Muxer::shorten_pause_before(Duration time, AVRational tick) {
  constexpr std::chrono::seconds kShortened{1};
  constexpr std::int64_t kMostTicks = 2'000'000'000;
  const Duration pause = time - newest_.value_or(time);
  newest_ = std::max(time, newest_.value_or(time));
  if (av_rescale_q(pause.count(), av::kNanosecond, tick) <= kMostTicks) return;
  const Duration before = pauses_.empty() ? Duration{} : pauses_.rbegin()->second;
  // Frames that are shown before this one may follow it.
  pauses_[time - pause / 2] = before + pause - kShortened;
  log::warning(
      fmt::format("'{}': MP4 cannot hold a pause of {:.0f} hours, so it is left out; "
                  "Matroska can",
                  label_, to_seconds(pause) / 3600));
}

/// By itself, the kernel would wait half a minute before it writes the file out.
void Muxer::secure() {
  if (!is_due(next_write_back_, kWriteBackInterval)) return;
  file_->publish();
  sync_file_range(file_->descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void Muxer::finish() {
  naming_the_target([&] {
    av::check(av_write_trailer(context_.get()));
    writer_.flush();
  });
}

}  // namespace edgepipe
