#include "sources/decoding/decoder_bin.hpp"

#include <utility>

#include <fmt/core.h>
#include <gst/pbutils/pbutils.h>

#include "base/error.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/cuda_memory.hpp"
#include "media/pictures/picture_file.hpp"
#include "sources/decoding/packet_tap.hpp"

namespace edgepipe {
namespace {

using gst::media_type;

constexpr const char* kCannotBeCopied =
    "'codec: copy' needs H.264 or H.265, which it does not send; remove that key, or choose one of "
    "them in the camera's settings";

bool decodes_pictures(GstElementFactory* factory) {
  constexpr GstElementFactoryListType kType = GST_ELEMENT_FACTORY_TYPE_DECODER |
                                              GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO |
                                              GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE;
  return gst_element_factory_list_is_type(factory, kType) != FALSE;
}

std::string packages_for(std::string_view type) {
  for (const std::string_view good :
       {"quicktime", "matroska", "webm", "msvideo", "flv", "png", "jpeg", "vp8", "vp9"}) {
    if (type.ends_with(good)) return gst::kGood;
  }
  if (type.ends_with("mpegts") || type.ends_with("ivf")) return gst::kBad;
  return fmt::format("{} (and {} for parsers)", gst::kLibav, gst::kBad);
}

bool holds_whole_jpeg(GstBuffer* buffer) {
  GstMapInfo mapped{};
  if (gst_buffer_map(buffer, &mapped, GST_MAP_READ) == FALSE) return false;
  const bool whole = is_whole_jpeg({reinterpret_cast<const char*>(mapped.data), mapped.size});
  gst_buffer_unmap(buffer, &mapped);
  return whole;
}

/// A stream may start with a gap. Parsers then make up a picture size, and NVDEC (as of 1.22)
/// crashes.
void drop_gaps(GstElement* element) {
  gst::add_probe(element, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [](GstPadProbeInfo* info) {
    const bool gap = gst_pad_probe_info_get_event(info)->type == GST_EVENT_GAP;
    return gap ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  });
}

/// NVDEC (as of 1.22) starts anew when the size changes, and forgets the frames that it still has.
void drain_before_resizing(GstElement* decoder) {
  gst::watch_caps(decoder, [decoder](const GstCaps* next) -> gst::Ptr<GstCaps> {
    const gst::Ptr<GstCaps> current = gst::caps_at(decoder);
    if (!current || gst::size_of(current.get()) == gst::size_of(next)) return nullptr;
    const gst::Ptr<GstPad> pad(gst_element_get_static_pad(decoder, "sink"));
    for (const gboolean is_still : {1, 0})
      gst_pad_send_event(pad.get(), gst_video_event_new_still_frame(is_still));
    return nullptr;
  });
}

/// A stream is joined anywhere, and decodes to smears until its next keyframe. One that refreshes
/// itself bit by bit has none, and is let in once that is overdue.
void start_at_keyframe(GstElement* parser, Clock::time_point due) {
  gst::add_probe(parser, "src", GST_PAD_PROBE_TYPE_BUFFER, [due](GstPadProbeInfo* info) {
    const bool is_delta = gst_buffer_has_flags(gst_pad_probe_info_get_buffer(info),
                                               GST_BUFFER_FLAG_DELTA_UNIT) != FALSE;
    return is_delta && Clock::now() < due ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_REMOVE;
  });
}

/// USB loses packets. One such picture can stop a hardware decoder for good. `dropped` must outlive
/// the element's streaming.
void drop_cut_off_jpegs(GstElement* element, std::atomic<std::int64_t>& dropped) {
  gst::add_probe(element, "sink", GST_PAD_PROBE_TYPE_BUFFER,
                 [element, &dropped](GstPadProbeInfo* info) {
                   if (media_type(gst::caps_at(element).get()) != "image/jpeg")
                     return GST_PAD_PROBE_REMOVE;
                   if (holds_whole_jpeg(gst_pad_probe_info_get_buffer(info)))
                     return GST_PAD_PROBE_OK;
                   ++dropped;
                   return GST_PAD_PROBE_DROP;
                 });
}

/// libav's decoder takes no JPEGs whose caps do not call them parsed, and few sources' caps do.
void mark_jpegs_as_parsed(GstElement* element) {
  gst::watch_caps(element, [](const GstCaps* caps) -> gst::Ptr<GstCaps> {
    if (media_type(caps) != "image/jpeg") return nullptr;
    gst::Ptr<GstCaps> parsed(gst_caps_copy(caps));
    gst_caps_set_simple(parsed.get(), "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
    return parsed;
  });
}

/// jpegdec (as of 1.22) does that to 4:2:2 and 4:4:4, which most cameras send. False if libav's
/// decoder cannot take its place.
bool misplaces_chroma(GstElementFactory* decoder, const GstCaps* stream) {
  return std::string_view(GST_OBJECT_NAME(decoder)) == "jpegdec" &&
         gst_structure_has_field(gst_caps_get_structure(stream, 0), "parsed") != FALSE &&
         gst::is_installed({"avdec_mjpeg", gst::kLibav});
}

}  // namespace

DecoderBin::DecoderBin(const BinContext& context)
    : SourceBin(context), decodebin_(context.pipeline.add({"decodebin", gst::kBase})) {
  if (!spec().is_file()) {
    drop_cut_off_jpegs(decodebin_, damaged_frames_);
    mark_jpegs_as_parsed(decodebin_);
    keyframe_due_ = Clock::now() + spec().timeouts.first_frame / 2;
  }
  gst::connect<gboolean, GstPad*, GstCaps*>(
      decodebin_, "autoplug-continue",
      [this](GstPad* /*pad*/, GstCaps* caps) { return goes_on_from(caps) ? TRUE : FALSE; });
  gst::connect<gst::AutoplugChoice, GstPad*, GstCaps*, GstElementFactory*>(
      decodebin_, "autoplug-select",
      [&decoders = context.decoders](GstPad* /*pad*/, GstCaps* caps, GstElementFactory* factory) {
        if (misplaces_chroma(factory, caps)) return gst::kSkipFactory;
        const bool usable = !decodes_pictures(factory) || decoders.admits(factory, caps);
        return usable ? gst::kTryFactory : gst::kSkipFactory;
      });
  gst::connect<void, GstElement*>(decodebin_, "element-added",
                                  [this](GstElement* added) { on_element(added); });
  gst::connect<void, GstPad*>(decodebin_, "pad-added", [this](GstPad* pad) { on_stream(pad); });
  gst::connect<void>(decodebin_, "no-more-pads", [this] { on_all_streams(); });
}

std::string DecoderBin::decoder() const {
  const std::scoped_lock lock(mutex_);
  return decoder_;
}

std::optional<Duration> DecoderBin::duration() const {
  gint64 length = 0;
  const bool known =
      gst_element_query_duration(context().importer.input(), GST_FORMAT_TIME, &length) != FALSE;
  return known && length > 0 ? std::optional(Duration(length)) : std::nullopt;
}

std::vector<std::string> DecoderBin::caveats() const {
  std::vector<std::string> caveats;
  if (has_more_video_) caveats.emplace_back(kMoreVideoIsLost);
  if (has_subtitles_) caveats.emplace_back(kSubtitlesAreLost);
  return caveats;
}

std::string DecoderBin::explain(const gst::ErrorReport& report) const {
  return explain_format(report).value_or(report.error->message);
}

std::optional<std::string> DecoderBin::explain_format(const gst::ErrorReport& report) const {
  const GError& error = *report.error;
  if (error.domain == GST_STREAM_ERROR &&
      (error.code == GST_STREAM_ERROR_TYPE_NOT_FOUND || error.code == GST_STREAM_ERROR_WRONG_TYPE))
    return "it is not a video or a picture that can be decoded";
  const std::scoped_lock lock(mutex_);
  return missing_plugin_.empty() || has_video_ ? std::nullopt : std::optional(missing_plugin_);
}

bool DecoderBin::goes_on_from(const GstCaps* caps) {
  const std::string_view type = media_type(caps);
  if (type.starts_with("text/") || type.starts_with("subpicture/")) has_subtitles_ = true;
  const bool is_parsed = is_tapped_ && type.starts_with("video/x-h26");
  return !gst::is_sound(caps) && (spec().is_decoded || !is_parsed);
}

bool DecoderBin::take_sound(GstPad* pad) {
  const std::scoped_lock lock(mutex_);
  if (is_sound_taken_ || !spec().has_camera_sound() || !context().media.tap) return false;
  try {
    earlier_sound_ = std::exchange(sound_, std::make_unique<SoundDecoder>(context(), pad));
    is_sound_taken_ = true;
  } catch (const Error& error) {
    context().media.warn(spec().label(), error.what());
  }
  return is_sound_taken_;
}

void DecoderBin::on_parser(GstElement* parser, VideoCodec codec) {
  drop_gaps(parser);
  color_tags_.hold_back_from(parser);
  if (!keyframe_due_) return;
  // A camera may give its headers only in the SDP, which a Jetson's decoder never sees. For H.265
  // from a container, this would garble the first frame.
  gst::set(parser, "config-interval", -1);
  const bool taps = is_copied() && !is_tapped_.exchange(true);
  if (taps) make_packets(parser, codec);
  start_at_keyframe(parser, *keyframe_due_);
  if (!taps) return;
  tap_packets(parser, context().media.tap);
  const std::scoped_lock lock(mutex_);
  decoder_ = describe(codec) + ", not decoded";
}

void DecoderBin::on_element(GstElement* element) {
  GstElementFactory* factory = gst_element_get_factory(element);
  if (factory == nullptr) return;
  const std::string name = GST_OBJECT_NAME(factory);
  if (name == "h264parse" || name == "h265parse")
    on_parser(element, named<VideoCodec>(name.substr(0, 4)));
  if (!decodes_pictures(factory)) return;
  if (!keyframe_due_) gst::set_if_known(element, "output-corrupt", "false");
  context().decoders.begin_trial(factory);
  shares_context_ = gst::share_cuda_context(element, context().media);
  if (is_hardware(factory)) {
    drop_gaps(element);
    if (!gives_nvmm(factory)) drain_before_resizing(element);
    if (media_type(gst::caps_at(decodebin_).get()) == "image/jpeg")
      gst::set_if_known(element, "mjpeg", "true");
    color_tags_.read_before(element, /*needs_range=*/!gives_nvmm(factory));
  }
  const std::scoped_lock lock(mutex_);
  decoder_ = name;
}

void DecoderBin::on_stream(GstPad* pad) {
  const gst::Ptr<GstCaps> caps = gst::caps_of(pad);
  if (gst::is_sound(caps.get()) && !take_sound(pad)) ++sound_tracks_;
  const auto input = [&] {
    return gst::Ptr<GstPad>(gst_element_get_static_pad(context().importer.input(), "sink"));
  };
  const bool is_raw = media_type(caps.get()) == "video/x-raw";
  if (is_raw && is_copied() && !is_tapped_) return gst::post_error(decodebin_, kCannotBeCopied);
  if (spec().is_decoded ? !is_raw : !media_type(caps.get()).starts_with("video/x-h26")) return;
  if (gst_pad_is_linked(input().get()) != FALSE) {
    has_more_video_ = true;
    return;
  }
  try {
    const PlaneShape size = gst::size_of(caps.get());
    if (is_raw) gst::check_picture_size(size.width, size.height);
    context().decoders.check_result(caps.get());
    if (gst::is_nvmm(caps.get())) context().importer.switch_to_nvmm();
    if (shares_context_ && gst::is_nv12(caps.get())) context().importer.accept_cuda_memory();
  } catch (const Error& error) {
    return gst::post_error(decodebin_, error.what());
  }
  const bool linked = gst_pad_link(pad, input().get()) == GST_PAD_LINK_OK;
  const std::scoped_lock lock(mutex_);
  has_video_ = linked;
}

void DecoderBin::on_all_streams() {
  std::unique_lock lock(mutex_);
  // Any that come later replace these, as when the programme of an MPEG-TS changes.
  is_tapped_ = is_sound_taken_ = false;
  if (has_video_) return;
  const std::string cause =
      missing_plugin_.empty() ? "it has no video stream that can be decoded" : missing_plugin_;
  lock.unlock();
  gst::post_error(decodebin_, cause);
}

void DecoderBin::observe(GstMessage* message) {
  if (gst_is_missing_plugin_message(message) == FALSE) return;
  const GValue* detail = gst_structure_get_value(gst_message_get_structure(message), "detail");
  if (detail == nullptr || detail->g_type != GST_TYPE_CAPS) return;
  const std::string_view type = media_type(gst_value_get_caps(detail));
  const std::scoped_lock lock(mutex_);
  const bool is_picture = type.starts_with("video/") || type.starts_with("image/");
  if (is_picture && spec().decoder == CodecChoice::hardware) {
    missing_plugin_ = kNoHardwareDecoder;
  } else if (type.ends_with("-unknown")) {
    missing_plugin_ = "GStreamer does not know its codec; have FFmpeg pipe it in as Y4M";
  } else if (is_picture) {
    missing_plugin_ = fmt::format("GStreamer has no {}; install the package {}",
                                  gst::take(gst_missing_plugin_message_get_description(message)),
                                  packages_for(type));
  } else if (missing_plugin_.empty()) {
    missing_plugin_ = fmt::format("it is {}, not a video or a picture", type);
  }
}

}  // namespace edgepipe
