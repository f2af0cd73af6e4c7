#include "outputs/sound/sound.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

/// What the container holds, and common players play from it.
bool is_copied_into(Container container, const AVCodecParameters& codec) {
  const std::string name = avcodec_get_name(codec.codec_id);
  const int channels = av::channels_of(codec);
  if (codec.sample_rate <= 0 || channels <= 0) return false;
  if (contains({"aac", "ac3", "mp2", "mp3"}, name)) return true;
  if (container == Container::mp4) return name == "alac";
  if (container == Container::ts) return name == "dts" || name == "opus";
  return contains({"eac3", "dts", "flac", "opus", "vorbis", "pcm_alaw", "pcm_mulaw"}, name) ||
         (channels <= 2 && contains({"pcm_u8", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be",
                                     "pcm_s32le", "pcm_f32le"},
                                    name));
}

Duration start_of(const av::Ptr<AVPacket>& packet) { return Duration(packet->pts); }
Duration end_of(const av::Ptr<AVPacket>& packet) {
  return Duration(packet->pts + packet->duration);
}

}  // namespace

Sound::Sound(const SoundSource& source, VideoTarget output, Duration origin,
             const std::stop_token& stop)
    : source_(source), output_(std::move(output)), origin_(origin) {
  constexpr int kMostTracks = 16;
  if (source.tracks > kMostTracks)
    warn(fmt::format("only its first {} tracks of sound are copied", kMostTracks));
  for (int i = 0; i < std::min(source.tracks, kMostTracks); ++i) {
    try {
      if (std::optional track = open(i, stop)) tracks_.push_back(std::move(*track));
    } catch (const Error& error) {
      warn(fmt::format("its track {} of sound cannot be read, and is left out ({})", i + 1,
                       error.what()));
    }
  }
  // What comes before the file's own zero, or before an excerpt, only prepares the decoder.
  const Duration silent_until = source.is_excerpt ? origin : std::min(origin, Duration{});
  for (const Track& track : tracks_) {
    const AVCodecParameters& codec = track.reader->codec();
    const Duration heard = start_of(track.next) + av::padding_of(codec);
    const bool hides_padding =
        output_.container == Container::mkv && codec.codec_id == AV_CODEC_ID_OPUS;
    const Duration first = hides_padding ? heard : start_of(track.next);
    lead_ = std::max(
        lead_,
        origin - (output_.container == Container::mp4 ? std::max(heard, silent_until) : first));
  }
}

std::optional<Sound::Track> Sound::open(int index, const std::stop_token& stop) const {
  constexpr std::chrono::seconds kMargin{4};
  const Duration until = source_.length ? origin_ + *source_.length + kMargin : Duration::max();
  auto reader = std::make_unique<TrackReader>(
      source_.file, index, source_.is_excerpt ? std::optional(origin_) : std::nullopt, stop);
  const std::string name = gst::take(g_ascii_strup(avcodec_get_name(reader->codec().codec_id), -1));
  bool copies = is_copied_into(output_.container, reader->codec()) &&
                (output_.container == Container::ts || reader->keeps_its_form(until));
  if (output_.container != Container::ts) reader->strip_adts();
  av::Ptr<AVPacket> first = copies ? reader->read() : nullptr;
  copies = first && Muxer::takes(output_, reader->codec(), *first);
  if (!copies) {
    reader->convert();
    first = reader->read();
  }
  if (!first && !source_.is_excerpt) throw Error("it is empty, or cannot be decoded");
  // Most codecs need the packet before the first that is heard, which only MP4 can hide.
  const bool can_hide = output_.container == Container::mp4;
  const Duration from = origin_ - std::chrono::milliseconds(can_hide ? 100 : 0);
  while (first && ((source_.is_excerpt && start_of(first) < from) ||
                   (!can_hide && (first->flags & AV_PKT_FLAG_DISCARD) != 0)))
    first = reader->read();
  if (!first || (source_.length && start_of(first) >= origin_ + *source_.length))
    return std::nullopt;
  return Track{std::move(reader), name + (copies ? ", copied" : ", converted to AAC"),
               std::move(first)};
}

void Sound::add_to(Muxer::Setting& setting) const {
  setting.shift = lead_;
  for (const Track& track : tracks_)
    setting.sound.push_back({&track.reader->codec(), track.reader->language()});
}

Sound::Track* Sound::earliest() {
  Track* found = nullptr;
  for (Track& track : tracks_) {
    if (track.next && (found == nullptr || track.next->pts < found->next->pts)) found = &track;
  }
  return found;
}

void Sound::write_until(Muxer& muxer, Duration time) {
  for (Track* track = earliest(); track != nullptr && end_of(track->next) <= origin_ + time;
       track = earliest()) {
    write_next(muxer, *track);
  }
}

void Sound::finish(Muxer& muxer, Duration video_end) {
  const Duration cut = source_.reached_end() ? Duration::max() : origin_ + video_end;
  for (Track* track = earliest(); track != nullptr && start_of(track->next) < cut;
       track = earliest()) {
    track->next->duration = (std::min(end_of(track->next), cut) - start_of(track->next)).count();
    write_next(muxer, *track);
  }
  for (Track& track : tracks_) {
    // A run that was stopped may not have come to a track, and an empty one can spoil the file.
    if (!track.has_begun) write_next(muxer, track);
    if (const std::optional loss = track.reader->first_loss(); loss && loss < cut)
      warn(fmt::format("some of its sound is missing at {:.1f} s",
                       to_seconds(*loss - origin_ + lead_)));
  }
}

void Sound::write_next(Muxer& muxer, Track& track) {
  const Duration end = end_of(track.next) - origin_ + lead_;
  track.has_begun = true;
  track.next->pts -= origin_.count();
  muxer.write_sound(&track - tracks_.data(), std::move(track.next));
  try {
    track.next = track.reader->read();
  } catch (const Error& error) {
    warn(fmt::format("its sound breaks off at {:.1f} s ({})", to_seconds(end), error.what()));
  }
}

std::string Sound::description() const {
  std::vector<std::string> parts;
  parts.reserve(tracks_.size());
  for (const Track& track : tracks_) parts.push_back(track.description);
  return join(parts, "; ");
}

void Sound::warn(const std::string& text) const {
  log::warning(fmt::format("'{}': for '{}', {}", source_.file.string(), output_.label, text));
}

}  // namespace edgepipe
