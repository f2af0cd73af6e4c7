#include "sources/files/video_bin.hpp"

#include <algorithm>
#include <utility>

extern "C" {
#include <libavutil/parseutils.h>
}

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/containers/cuts.hpp"
#include "media/gst/caps.hpp"

namespace edgepipe {
namespace {

/// The rate that the times keep to; or if they vary, their mean.
AVRational frame_rate_of(AVFormatContext& format, AVStream& video) {
  const AVRational steady = av_guess_frame_rate(&format, &video, nullptr);
  const AVRational mean = video.avg_frame_rate;
  const bool varies =
      mean.num > 0 && mean.den > 0 && std::abs(av_q2d(steady) / av_q2d(mean) - 1) > 0.02;
  return varies && video.nb_frames > 0 && format.iformat->name != std::string_view("avi") ? mean
                                                                                          : steady;
}

std::optional<Duration> length_of(const AVFormatContext& format, const AVStream& video) {
  if (format.duration <= 0 || format.duration_estimation_method == AVFMT_DURATION_FROM_BITRATE)
    return std::nullopt;
  const std::int64_t whole = av_rescale_q(format.duration, {1, AV_TIME_BASE}, av::kNanosecond);
  const std::int64_t own = av_rescale_q(video.duration, video.time_base, av::kNanosecond);
  return av::valid(video.duration > 0 ? std::min(own, whole) : whole);
}

}  // namespace

VideoBin::VideoBin(const BinContext& context, const FileSettings& settings,
                   std::unique_ptr<Demuxer> demuxer)
    : FileBin(context),
      demuxer_(std::move(demuxer)),
      is_elementary_((demuxer_->file().format().iformat->flags & AVFMT_NOTIMESTAMPS) != 0),
      geometry_(geometry_of(demuxer_->file(), track())),
      frame_rate_(frame_rate_of(demuxer_->file().format(), track())) {
  duration_ = length_of(demuxer_->file().format(), track());
  if (!settings.auto_rotate) geometry_.orientation = {};
  if (track().codecpar->width > 0)
    gst::check_picture_size(track().codecpar->width, track().codecpar->height);
  if (av::valid(track().start_time))
    origin_ = Duration(av_rescale_q(track().start_time, track().time_base, av::kNanosecond));
  demuxer_->on_loss([this](Duration from, Duration to) { note_loss(from, to); });
  inspect_tracks();
  read_tags(settings.keep_location);
  while (read_ahead_.size() < 3 && read_ahead_.emplace_back(demuxer_->read()) != nullptr) continue;
  if (read_ahead_.back() && av::valid(read_ahead_[0]->pts) &&
      read_ahead_[0]->pts == read_ahead_[1]->pts && read_ahead_[0]->pts == read_ahead_[2]->pts)
    own_rate_ = kAssumedFrameRate;
  if (read_ahead_.size() == 2 &&
      std::string_view(demuxer_->file().format().iformat->name).ends_with("_pipe"))
    own_rate_ = {0, 1};  // It is a picture.
  if (read_ahead_[0] && av_packet_get_side_data(read_ahead_[0].get(), AV_PKT_DATA_ENCRYPTION_INFO,
                                                nullptr) != nullptr)
    throw Error("it is encrypted");
}

void VideoBin::note_loss(Duration from, Duration to) {
  from = since_first_frame(from);
  if (to != Duration::max()) {
    return note_damage(fmt::format("it is damaged at {:.1f} s", std::max(to_seconds(from), 0.0)),
                       from, since_first_frame(to));
  }
  const FileReader& file = demuxer_->file();
  // Damage to the header of an MP4's fragment looks like a cut, but libavformat does not fail at
  // it.
  const bool is_cut = is_cut_short(file) ? !file.is("mov") || file.failed_at() >= 0
                                         : std::cmp_equal(file.failed_at(), file.bytes().size());
  note_damage(is_cut ? "it is cut short" : "it is damaged or cut short", from);
}

/// Again at the end, since MPEG streams may announce tracks at any time.
void VideoBin::inspect_tracks() {
  sound_tracks_ = static_cast<int>(demuxer_->tracks(AVMEDIA_TYPE_AUDIO).size());
  if (geometry_.is_tilted)
    note_caveat("its rotation tag is no multiple of 90 degrees, and is not applied");
  if (demuxer_->tracks(AVMEDIA_TYPE_VIDEO).size() > 1) note_caveat(kMoreVideoIsLost);
  // In FLV, libavformat takes any later metadata for text.
  if (!demuxer_->tracks(AVMEDIA_TYPE_SUBTITLE).empty() && !demuxer_->file().is("flv"))
    note_caveat(kSubtitlesAreLost);
  if (!demuxer_->file().is_mpeg_stream() || spec().audio == false) return;
  for (const AVStream* other :
       joined(demuxer_->tracks(AVMEDIA_TYPE_DATA), demuxer_->tracks(AVMEDIA_TYPE_UNKNOWN))) {
    if (other->codecpar->codec_id == AV_CODEC_ID_NONE ||
        other->codecpar->codec_id == AV_CODEC_ID_BIN_DATA)
      note_caveat("a track of an unknown kind, which may be sound, is not copied");
  }
}

/// It is no proof of damage: sound may outlast the video.
void VideoBin::warn_if_short() {
  const Duration reached = since_first_frame(reached_);
  const Duration promised = duration_.value_or(reached);
  if (shows_cuts(demuxer_->file()) ||
      promised - reached < std::max<Duration>(origin_, {}) + std::chrono::seconds(1))
    return;
  note_caveat(fmt::format("its video ends at {:.1f} s of {:.1f} s; it may be damaged or cut short",
                          to_seconds(reached), to_seconds(promised)));
}

void VideoBin::read_tags(std::optional<bool> keep_location) {
  const AVDictionary* tags = demuxer_->file().format().metadata;
  if (std::int64_t date = 0; av_parse_time(&date, av::tag(tags, "creation_time").c_str(), 0) >= 0 &&
                             date > 0 && date < INT64_MAX / 2000)
    tags_.date = Date(std::chrono::microseconds(date)) + spec().start().value_or(Duration{});
  std::string location = av::tag(tags, "com.apple.quicktime.location.ISO6709");
  if (location.empty()) location = av::tag(tags, "location");
  if (keep_location == true) tags_.location = location;
  if (!keep_location && !location.empty())
    note_caveat(kLocationIsLost + std::string("; 'keep_location: true' keeps it"));
}

void VideoBin::note_frame(std::optional<Duration> time, Duration duration) {
  if (!std::exchange(has_shown_a_frame_, true) && time) origin_ = *time;
  latest_ = {time,
             duration,
             geometry_.orientation,
             geometry_.crop,
             {geometry_.pixel_aspect.num, geometry_.pixel_aspect.den}};
}

av::Ptr<AVPacket> VideoBin::take_read_ahead() {
  av::Ptr<AVPacket> packet = std::move(read_ahead_.front());
  read_ahead_.pop_front();
  if (packet) av::set_extradata(*track().codecpar, av::new_extradata(*packet));
  return packet;
}

av::Ptr<AVPacket> VideoBin::next_packet() {
  if (read_ahead_.empty()) read_ahead_.push_back(demuxer_->read());
  if (const av::Ptr<AVPacket>& packet = read_ahead_.front()) {
    reached_ = av::time_of(*packet).value_or(reached_) + Duration(packet->duration);
  } else {
    inspect_tracks();
    warn_if_short();
  }
  return take_read_ahead();
}

bool VideoBin::skip_to(Duration time) {
  if (!is_elementary_) target_ = time;
  return target_.has_value();
}

void VideoBin::reposition() {
  const std::optional target = std::exchange(target_, std::nullopt);
  // Without an index, a seek lands between keyframes, and how far apart those are is unknown.
  for (Duration margin{}; target; margin = 4 * margin + std::chrono::seconds(2)) {
    const bool has_sought = demuxer_->seek(*target - margin);
    if (read_from_keyframe_before(*target)) return;
    if (!has_sought) break;
  }
  read_ahead_.clear();
  demuxer_->rewind();
}

/// Reads up to that time. Returns false if there was no keyframe on the way.
bool VideoBin::read_from_keyframe_before(Duration time) {
  constexpr std::size_t kMostReadAhead = 64 << 20;
  read_ahead_.clear();
  bool is_found = false;
  for (std::size_t bytes = 0; bytes < kMostReadAhead;) {
    av::Ptr<AVPacket> packet = demuxer_->read();
    if (!packet) break;
    const std::optional shown = av::time_of(*packet);
    const bool is_entry =
        (packet->flags & (AV_PKT_FLAG_KEY | AV_PKT_FLAG_DISCARD)) == AV_PKT_FLAG_KEY && shown &&
        shown <= time && can_start_at(*packet);
    if (is_entry || !is_found) {
      while (!read_ahead_.empty()) take_read_ahead();
      bytes = 0;
    }
    is_found = is_found || is_entry;
    bytes += packet->size + sizeof(AVPacket);
    const std::optional decoded = av::valid(packet->dts);
    read_ahead_.push_back(std::move(packet));
    if ((decoded ? decoded : shown) > time) break;
  }
  return is_found;
}

}  // namespace edgepipe
