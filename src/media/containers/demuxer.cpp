#include "media/containers/demuxer.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "media/containers/cuts.hpp"
#include "media/containers/frame_clock.hpp"
#include "media/containers/unindexed.hpp"

namespace edgepipe {
namespace {

/// In an MPEG stream, a longer jump is taken for the start of another recording.
constexpr Duration kLongestPause = std::chrono::minutes(10);

void count_in_nanoseconds(AVPacket& packet, AVRational tick) {
  // So that no sum overflows. Some recorders count from 1970.
  constexpr std::int64_t kLatest = INT64_MAX / 2;
  constexpr std::int64_t kLongest = INT64_MAX / 64;
  av_packet_rescale_ts(&packet, tick, av::kNanosecond);
  for (std::int64_t* time : {&packet.pts, &packet.dts}) {
    if (*time < -kLongest || *time > kLatest) *time = AV_NOPTS_VALUE;
  }
  if (packet.duration < 0 || packet.duration > kLongest) packet.duration = 0;
}

}  // namespace

Demuxer::Demuxer(std::filesystem::path path, AVMediaType type, int place, std::stop_token stop)
    : path_(std::move(path)),
      stop_(std::move(stop)),
      file_(std::make_unique<FileReader>(path_, stop_)) {
  if (place >= std::ssize(tracks(type))) {
    throw Error(is_cut_short(*file_) ? "it is cut short"
                                     : "it has no video stream that can be decoded");
  }
  index_ = tracks(type).at(place)->index;
}

std::vector<AVStream*> Demuxer::tracks(AVMediaType type) const {
  AVFormatContext& format = file_->format();
  std::vector<AVStream*> found(format.streams, format.streams + format.nb_streams);
  const auto programme = [&](const AVStream* track) {
    return av_find_program_from_stream(&format, nullptr, track->index);
  };
  const AVProgram* wanted = nullptr;
  if (type != AVMEDIA_TYPE_VIDEO && !tracks(AVMEDIA_TYPE_VIDEO).empty())
    wanted = programme(tracks(AVMEDIA_TYPE_VIDEO).front());
  std::erase_if(found, [&](AVStream* track) {
    const bool is_foreign =
        wanted != nullptr && programme(track) != nullptr && programme(track) != wanted;
    const bool is_empty =
        file_->is("mov") && type == AVMEDIA_TYPE_VIDEO &&
        av_index_search_timestamp(track, INT64_MAX, AVSEEK_FLAG_BACKWARD | AVSEEK_FLAG_ANY) < 0;
    return track->codecpar->codec_type != type || is_foreign || is_empty ||
           (track->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
  });
  return found;
}

void Demuxer::rewind() {
  auto reopened = std::make_unique<FileReader>(path_, stop_);
  if (std::cmp_greater_equal(index_, reopened->format().nb_streams) ||
      reopened->format().streams[index_]->codecpar->codec_id != track().codecpar->codec_id)
    throw Error("it was replaced while it was read");
  file_ = std::move(reopened);
  forget_progress();
}

void Demuxer::forget_progress() {
  progress_.clear();
  furthest_.reset();
  previous_.reset();
}

av::Ptr<AVPacket> Demuxer::read() {
  const std::span all(file_->format().streams, file_->format().nb_streams);
  // Sound spares reading the video, unless it needs that to find the jumps.
  if (track().codecpar->codec_type == AVMEDIA_TYPE_AUDIO && !file_->is_mpeg_stream()) {
    for (AVStream* other : all) other->discard = other == &track() ? AVDISCARD_NONE : AVDISCARD_ALL;
  }
  while (av::Ptr<AVPacket> packet = file_->read()) {
    const AVStream& owner = *file_->format().streams[packet->stream_index];
    const AVMediaType type = owner.codecpar->codec_type;
    count_in_nanoseconds(*packet, owner.time_base);
    if (file_->is_mpeg_stream() && (type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO))
      close_jump(*packet);
    if (owner.index != index_ || packet->size == 0) continue;
    look_for_gap(*packet);
    return packet;
  }
  const Previous last = previous_.value_or(Previous{});
  if (file_->failed_at() > last.position || is_cut_short(*file_) || has_skipped_chunks(last.time))
    on_loss_(last.time, Duration::max());
  return nullptr;
}

/// AVI's times count its chunks, so a loss leaves no gap. The index then goes on after the last.
bool Demuxer::has_skipped_chunks(Duration last) const {
  const std::int64_t next = av_rescale_q(last.count(), av::kNanosecond, track().time_base) + 1;
  return file_->is("avi") && track().codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         av_index_search_timestamp(&track(), next, AVSEEK_FLAG_ANY) >= 0;
}

/// The first track to jump sets the offset, and the others take the same, so that they stay in
/// step.
void Demuxer::close_jump(AVPacket& packet) {
  if (packet.dts == AV_NOPTS_VALUE) packet.dts = packet.pts;
  if (packet.dts == AV_NOPTS_VALUE) return;
  Progress& all = furthest_ ? *furthest_ : furthest_.emplace(Progress{0, packet.dts});
  Progress& own =
      progress_.try_emplace(packet.stream_index, Progress{all.offset, packet.dts + all.offset})
          .first->second;
  const auto follows_on = [&](std::int64_t offset) {
    return Duration(own.end - (packet.dts + offset)) < FrameClock::kReset &&
           Duration(packet.dts + offset - all.end) < kLongestPause;
  };
  if (!follows_on(own.offset)) {
    if (!follows_on(all.offset)) all.offset = all.end - packet.dts;
    own.offset = all.offset;
    if (packet.stream_index == index_) previous_.reset();
  }
  packet.dts += own.offset;
  if (packet.pts != AV_NOPTS_VALUE) packet.pts += own.offset;
  own.end = packet.dts + packet.duration;
  all.end = std::max(all.end, own.end);
}

/// Neither a gap nor the demuxer's doubt is proof: there are pauses, and files that were joined.
void Demuxer::look_for_gap(const AVPacket& packet) {
  constexpr int kMostLag = 8;  // Where frames are reordered, a gap shows some packets late.
  const std::optional time = av::valid(packet.dts);
  if (!time) return;
  const bool follows_failure =
      file_->failed_at() >= 0 && file_->failed_at() <= packet.pos + packet.size;
  if (!previous_ && follows_failure && (packet.flags & AV_PKT_FLAG_KEY) == 0)
    on_loss_(*time, *time);
  const Previous before = previous_.value_or(Previous{*time});
  const Duration step = *time - before.time;
  const int doubt =
      file_->doubted_at() > before.position ? kMostLag : std::max(before.doubt - 1, 0);
  if (doubt > 0 && step > before.step + before.step / 2) on_loss_(before.time, *time);
  const Duration usual = std::max(step, Duration(packet.duration));
  previous_ = {*time, usual > Duration{} ? usual : before.step,
               std::max(packet.pos, before.position), doubt};
}

bool Demuxer::seek(Duration time) {
  AVStream& video = *tracks(AVMEDIA_TYPE_VIDEO).at(0);
  if (!can_seek_) can_seek_ = !file_->is_mpeg_stream() || has_no_jump(video);
  const std::int64_t ticks = av_rescale_q(time.count(), av::kNanosecond, video.time_base);
  add_index_entry_before(*file_, video, ticks);
  if (!can_seek_.value_or(false) || ticks <= video.start_time || time <= Duration{} ||
      av_seek_frame(&file_->format(), video.index, ticks, AVSEEK_FLAG_BACKWARD) < 0) {
    rewind();
    return false;
  }
  forget_progress();
  return true;
}

/// Reads times from all over the file, so close together that a jump cannot lie between two unseen.
bool Demuxer::has_no_jump(const AVStream& video) {
  constexpr std::int64_t kFewestBytes = 4096;
  const auto time_at = [&](std::int64_t position) -> std::optional<Duration> {
    av_seek_frame(&file_->format(), -1, position, AVSEEK_FLAG_BYTE);
    while (const av::Ptr<AVPacket> packet = file_->read()) {
      count_in_nanoseconds(*packet, video.time_base);
      if (packet->stream_index == video.index && av::valid(packet->dts))
        return Duration(packet->dts);
    }
    return std::nullopt;
  };
  const Duration first = time_at(0).value_or(Duration{});
  const auto size = static_cast<std::int64_t>(file_->bytes().size());
  Duration reached = first;
  for (std::int64_t position = 0, stride = kFewestBytes; position + kFewestBytes < size;) {
    stride = std::max(kFewestBytes, std::min(stride, (size - position) / 2));
    const Duration time = time_at(position + stride).value_or(reached);
    if (time < reached) return false;
    // Early steps are short, since a recording that follows a short one soon overtakes it.
    if (time - reached > std::min(kLongestPause / 4, (reached - first) / 2) &&
        stride > kFewestBytes) {
      stride /= 2;
      continue;
    }
    if (time - reached > kLongestPause) return false;
    position += std::exchange(stride, stride + stride / 4);
    reached = time;
  }
  return true;
}

}  // namespace edgepipe
