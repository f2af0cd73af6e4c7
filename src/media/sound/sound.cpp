#include "media/sound/sound.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <gst/app/gstappsrc.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "media/gst/packing.hpp"
#include "media/outputs/muxer.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kAhead{2};  // More than a muxer takes of one track at a time.

/// What the container holds, and common players play from it.
gst::Ptr<GstCaps> copyable_into(OutputKind kind) {
  std::string caps = "audio/x-ac3; audio/mpeg, mpegversion=1, layer=[2, 3]; ";
  if (kind == OutputKind::ts)
    caps += "audio/x-dts; audio/x-opus; audio/mpeg, mpegversion={2, 4}, stream-format={raw, adts}";
  if (kind != OutputKind::ts) caps += "audio/mpeg, mpegversion=4, stream-format=raw; ";
  // Not Opus: mp4mux (as of 1.22) garbles its header.
  if (kind == OutputKind::mp4) caps += "audio/x-alac";
  if (kind == OutputKind::mkv) {
    caps +=
        "audio/x-eac3; audio/x-dts; audio/x-flac; audio/x-opus; audio/x-vorbis; audio/x-alaw; "
        "audio/x-mulaw; "
        "audio/x-raw, layout=interleaved, channels=[1, 2], format={U8, S16LE, S16BE, S24LE, S24BE, "
        "S32LE, F32LE}";
  }
  return gst::Ptr<GstCaps>(gst_caps_from_string(caps.c_str()));
}

/// matroskamux may take the kind of sound, and then refuse its headers.
bool fits_matroska(GstSample* sample) {
  try {
    gst::Sender trial(std::chrono::seconds(10));
    trial.set_caps(gst_sample_get_caps(sample));
    trial.append_for_sound(muxer_of(OutputKind::mkv));
    trial.start(std::nullopt);
    trial.push(
        gst::pack_timed(gst::Ptr<GstBuffer>(gst_buffer_copy(gst_sample_get_buffer(sample))), {}));
    trial.finish();
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool has_same_form(GstSample* first, GstSample* second) {
  const auto form = [](GstSample* sample) {
    const GstStructure* fields = gst_caps_get_structure(gst_sample_get_caps(sample), 0);
    std::pair<int, int> numbers;
    gst_structure_get(fields, "rate", G_TYPE_INT, &numbers.first, "channels", G_TYPE_INT,
                      &numbers.second, nullptr);
    return std::pair(std::string(gst_structure_get_name(fields)), numbers);
  };
  return form(first) == form(second);
}

/// Broadcasts change between stereo and surround, which a track of MP4 or Matroska cannot.
bool keeps_its_form(TrackReader& reader, Duration until) {
  const std::optional first = reader.read();
  for (std::optional next = reader.read(); first && next && next->start < until;
       next = reader.read()) {
    if (!has_same_form(first->sample.get(), next->sample.get())) return false;
  }
  return true;
}

}  // namespace

Sound::Sound(const SoundSource& source, const OutputTarget& output, Duration origin,
             const std::stop_token& stop)
    : source_(source), label_(output.label()), kind_(output.kind), origin_(origin) {
  constexpr int kMostTracks = 16;
  if (source.tracks > kMostTracks)
    warn(fmt::format("only its first {} tracks of sound are copied", kMostTracks));
  const Container file(source.file);
  for (int i = 0; i < std::min(source.tracks, kMostTracks); ++i) {
    if (std::optional track = open(file, i, stop)) tracks_.push_back(std::move(*track));
  }
  // What comes before the file's own zero, or before an excerpt, only prepares the decoder.
  const Duration silent_until = source.is_excerpt ? origin : std::min(origin, Duration{});
  const bool can_hide = kind_ == OutputKind::mp4;
  for (const Track& track : tracks_) {
    lead_ = std::max(
        lead_, origin - (can_hide ? std::max(track.first + track.reader->delay(), silent_until)
                                  : track.first));
  }
  for (Track& track : tracks_) track.hidden = std::max(Duration{}, origin - lead_ - track.first);
}

std::optional<Sound::Track> Sound::open(const Container& file, int index,
                                        const std::stop_token& stop) const {
  const auto read_as = [&](const GstCaps* copied_as) {
    return std::make_unique<TrackReader>(
        file, index, copied_as, source_.is_excerpt ? std::optional(origin_) : std::nullopt, stop);
  };
  const gst::Ptr<GstCaps> copyable = copyable_into(kind_);
  const Duration until = source_.length ? origin_ + *source_.length + 2 * kAhead : Duration::max();
  const bool may_change = file.is_transport_stream && kind_ != OutputKind::ts;

  Track track{read_as(copyable.get())};
  track.next = track.reader->read();
  const bool copies = track.next &&
                      (kind_ != OutputKind::mkv || fits_matroska(track.next->sample.get())) &&
                      (!may_change || keeps_its_form(*read_as(copyable.get()), until));
  if (!copies) {
    track.reader = read_as(nullptr);
    track.next = track.reader->read();
  }
  const std::string failure = track.reader->failure();
  if (!track.next && (!failure.empty() || !source_.is_excerpt)) {
    warn(fmt::format("its track {} of sound cannot be read, and is left out ({})", index + 1,
                     failure.empty() ? "it is empty" : failure));
  }
  if (source_.is_excerpt) skip_to_excerpt(track);
  if (!track.next) return std::nullopt;
  track.first = track.next->start;
  track.description = track.reader->codec() + (copies ? ", copied" : ", converted to AAC");
  return track;
}

void Sound::skip_to_excerpt(Track& track) const {
  // Most codecs need the packet before.
  const Duration from = origin_ - std::chrono::milliseconds(kind_ == OutputKind::mp4 ? 100 : 0);
  while (track.next && track.next->start < from) track.next = track.reader->read();
}

void Sound::attach(gst::Sender& sender, GstElement* muxer) {
  for (Track& track : tracks_) {
    if (!track.next) continue;
    track.entry = sender.add_sound_entry(gst_sample_get_caps(track.next->sample.get()), muxer);
    if (gst::Ptr<GstEvent> language = track.reader->language())
      gst_element_send_event(track.entry, language.release());
    gst::add_probe(track.entry, "src", GST_PAD_PROBE_TYPE_BUFFER,
                   [cut = track.cut](GstPadProbeInfo* info) {
                     return Duration(gst_pad_probe_info_get_buffer(info)->pts) < cut->load()
                                ? GST_PAD_PROBE_OK
                                : GST_PAD_PROBE_DROP;
                   });
  }
}

void Sound::keep_ahead_of(Duration time) {
  for (Track& track : tracks_) push_until(track, time + lead_ + kAhead);
}

void Sound::push_until(Track& track, Duration time) {
  while (track.next && track.pushed.front() <= time) {
    GstSample* sample = track.next->sample.get();
    GstBuffer* buffer = gst_buffer_copy(gst_sample_get_buffer(sample));
    const Duration start = track.next->start - origin_ + lead_ + track.hidden;
    std::ranges::rotate(track.pushed, track.pushed.begin() + 1);
    track.pushed.back() = start;
    track.end = start + track.next->duration - track.hidden;
    buffer->pts = buffer->dts = start.count();
    if (kind_ == OutputKind::ts)
      gst_app_src_set_caps(GST_APP_SRC(track.entry), gst_sample_get_caps(sample));
    gst_app_src_push_buffer(GST_APP_SRC(track.entry), buffer);

    std::optional following = track.reader->read();
    const bool changes =
        following && kind_ != OutputKind::ts && !has_same_form(sample, following->sample.get());
    track.next = changes ? std::nullopt : std::move(following);
    if (track.next) continue;
    gst_app_src_end_of_stream(GST_APP_SRC(track.entry));
    const std::string failure = changes ? "its format changes there" : track.reader->failure();
    if (!failure.empty())
      warn(fmt::format("its sound breaks off at {:.1f} s ({})", to_seconds(track.end), failure));
  }
}

void Sound::finish(Duration video_end) {
  if (!source_.reached_end()) cut_ = video_end + lead_;
  for (Track& track : tracks_) {
    if (cut_) *track.cut = *cut_ + track.hidden;
    push_until(track, *track.cut);
    if (track.next) gst_app_src_end_of_stream(GST_APP_SRC(track.entry));
  }
}

std::vector<mp4::Extent> Sound::extents() const {
  std::vector<mp4::Extent> extents;
  extents.reserve(tracks_.size());
  for (const Track& track : tracks_)
    extents.push_back({track.hidden, cut_ < track.end ? cut_ : std::nullopt});
  return extents;
}

std::string Sound::description() const {
  std::vector<std::string> parts;
  parts.reserve(tracks_.size());
  for (const Track& track : tracks_) parts.push_back(track.description);
  return join(parts, "; ");
}

void Sound::warn(const std::string& text) const {
  log::warning(fmt::format("'{}': for '{}', {}", source_.file.string(), label_, text));
}

}  // namespace edgepipe
