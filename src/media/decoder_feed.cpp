#include <atomic>
#include <mutex>
#include <string_view>

#include <fmt/core.h>
#include <gst/pbutils/pbutils.h>

#include "base/error.hpp"
#include "base/time.hpp"
#include "media/bitstream_tags.hpp"
#include "media/feed.hpp"
#include "media/gst_caps.hpp"

namespace edgepipe {
namespace {

/// decodebin's GstAutoplugSelectResult, which no header declares.
enum AutoplugChoice { kTryFactory = 0, kSkipFactory = 2 };

using gst::media_type;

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

/// Cameras pad a picture after its end marker. Inside it, 0xff is never followed by 0xd9.
bool is_whole_jpeg(GstBuffer* buffer) {
  GstMapInfo mapped{};
  if (gst_buffer_map(buffer, &mapped, GST_MAP_READ) == FALSE) return false;
  const std::string_view bytes(reinterpret_cast<const char*>(mapped.data), mapped.size);
  const std::size_t end = bytes.rfind("\xff\xd9");
  // An end before the last scan is a thumbnail's.
  const bool whole = bytes.starts_with("\xff\xd8") && end != std::string_view::npos &&
                     bytes.find("\xff\xda", end) == std::string_view::npos;
  gst_buffer_unmap(buffer, &mapped);
  return whole;
}

/// A file may start with a gap. Parsers then make up a picture size, and NVDEC (as of 1.22)
/// crashes.
void drop_gaps(GstElement* element) {
  gst::add_probe(element, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [](GstPadProbeInfo* info) {
    const bool gap = gst_pad_probe_info_get_event(info)->type == GST_EVENT_GAP;
    return gap ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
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

/// The first video stream of anything that GStreamer can decode.
class DecoderFeed final : public Feed {
 public:
  DecoderFeed(const FeedSite& site, GstElement* head, Explain explain)
      : bin_(site.pipeline.add({"decodebin", gst::kBase})),
        intake_(site.intake),
        decoders_(site.decoders),
        explain_(std::move(explain)) {
    gst::Pipeline::link({head, bin_});
    if (site.spec.kind != SourceKind::file) {
      drop_cut_off_jpegs();
      keyframe_due_ =
          Clock::now() + from_seconds(site.spec.options.get<double>("first_frame_timeout")) / 2;
    }
    g_signal_connect(bin_, "autoplug-continue", G_CALLBACK(wants_decoded), this);
    g_signal_connect(bin_, "autoplug-select", G_CALLBACK(choose_factory), this);
    g_signal_connect(bin_, "element-added", G_CALLBACK(on_element), this);
    g_signal_connect(bin_, "pad-added", G_CALLBACK(on_stream), this);
    g_signal_connect(bin_, "no-more-pads", G_CALLBACK(on_all_streams), this);
  }

  std::string decoder() const override {
    const std::scoped_lock lock(mutex_);
    return decoder_;
  }

  std::optional<std::chrono::nanoseconds> duration() const override {
    gint64 length = 0;
    const bool known =
        gst_element_query_duration(intake_.entry(), GST_FORMAT_TIME, &length) != FALSE;
    if (!known || length <= 0) return {};
    return std::chrono::nanoseconds(length);
  }

  StreamTags stream_tags() const override {
    const std::scoped_lock lock(mutex_);
    return {gst::completed(bitstream_tags_, container_tags_),
            bitstream_tags_.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN};
  }

  std::vector<std::string> caveats() const override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> caveats;
    if (has_audio_) caveats.emplace_back("its sound is not copied to the outputs");
    if (is_turned_) caveats.emplace_back("its rotation tag is neither applied nor copied");
    return caveats;
  }

  std::int64_t damaged_frames() const override { return damaged_frames_; }

  void observe(GstMessage* message) override {
    if (message->type == GST_MESSAGE_TAG) note_orientation(message);
    if (gst_is_missing_plugin_message(message) != FALSE) note_missing_plugin(message);
  }

  std::string explain(const gst::ErrorReport& report) const override {
    const auto is = [&](GstStreamError code) {
      return g_error_matches(report.error.get(), GST_STREAM_ERROR, code) != FALSE;
    };
    if (is(GST_STREAM_ERROR_TYPE_NOT_FOUND) || is(GST_STREAM_ERROR_WRONG_TYPE)) {
      return "it is not a video or a picture that can be decoded";
    }
    const std::scoped_lock lock(mutex_);
    if (!missing_plugin_.empty() && !has_video_) return missing_plugin_;
    return explain_ ? explain_(report) : report.error->message;
  }

 private:
  /// USB loses packets. One such picture can stop a hardware decoder for good.
  void drop_cut_off_jpegs() {
    gst::add_probe(bin_, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPadProbeInfo* info) {
      if (media_type(gst::caps_at(bin_).get()) != "image/jpeg") return GST_PAD_PROBE_REMOVE;
      if (is_whole_jpeg(gst_pad_probe_info_get_buffer(info))) return GST_PAD_PROBE_OK;
      ++damaged_frames_;
      return GST_PAD_PROBE_DROP;
    });
  }

  static gboolean wants_decoded(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps,
                                DecoderFeed* self) {
    if (!media_type(caps).starts_with("audio/")) return TRUE;
    const std::scoped_lock lock(self->mutex_);
    self->has_audio_ = true;
    return media_type(caps) == "audio/x-m4a" ? TRUE : FALSE;  // That one is a container.
  }

  static AutoplugChoice choose_factory(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps,
                                       GstElementFactory* factory, DecoderFeed* self) {
    const bool usable = !decodes_pictures(factory) || self->decoders_.admits(factory, caps);
    return usable ? kTryFactory : kSkipFactory;
  }

  static void on_element(GstBin* bin, GstElement* element, DecoderFeed* self) {
    GstElementFactory* factory = gst_element_get_factory(element);
    if (factory == nullptr) return;
    const std::string name = GST_OBJECT_NAME(factory);
    if (name == "h264parse" || name == "h265parse") {
      drop_gaps(element);
      self->prefer_bitstream_tags(element);
      // A camera may give its headers only in the SDP, which a Jetson's decoder never sees.
      gst::set(element, "config-interval", -1);
      if (self->keyframe_due_) start_at_keyframe(element, *self->keyframe_due_);
    }
    if (!decodes_pictures(factory)) return;
    self->decoders_.begin_trial(factory);
    if (is_hardware(factory)) {
      drop_gaps(element);
      if (media_type(gst::caps_at(GST_ELEMENT(bin)).get()) == "image/jpeg")
        gst::set_if_known(element, "mjpeg", "true");
      self->note_bitstream_tags(element, /*needs_range=*/!gives_nvmm(factory));
    }
    const std::scoped_lock lock(self->mutex_);
    self->decoder_ = name;
  }

  /// A parser keeps the container's tags if it is given any, and qtdemux (as of 1.22) calls
  /// full-range video limited. So they are held back, for what the bitstream leaves unsaid.
  void prefer_bitstream_tags(GstElement* parser) {
    gst::watch_caps(parser, [this](const GstCaps* caps) {
      const std::scoped_lock lock(mutex_);
      container_tags_ = gst::stated_tags(caps);
      return gst::without_tags(caps);
    });
  }

  /// Hardware decoders pass on the parser's tags at best, and that (as of 1.22) leaves out the
  /// range of a stream which does not name its primaries, as many cameras' streams do not.
  void note_bitstream_tags(GstElement* decoder, bool needs_range) {
    const auto on_buffer = [this, decoder, needs_range](GstPadProbeInfo* info) {
      GstBuffer* buffer = gst_pad_probe_info_get_buffer(info);
      const gst::Ptr<GstCaps> stream = gst::caps_at(decoder);
      if (!stream) return GST_PAD_PROBE_OK;
      GstVideoColorimetry tags = gst::stated_tags(stream.get());
      const bool is_keyframe = gst_buffer_has_flags(buffer, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE;
      if (is_keyframe && needs_range && tags.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) {
        tags.range = gst::bitstream_tags(stream.get(), buffer).range;
      }
      const std::scoped_lock lock(mutex_);
      bitstream_tags_ = tags;
      return is_keyframe ? GST_PAD_PROBE_REMOVE : GST_PAD_PROBE_OK;
    };
    gst::add_probe(decoder, "sink", GST_PAD_PROBE_TYPE_BUFFER, on_buffer);
  }

  static void on_stream(GstElement* bin, GstPad* pad, DecoderFeed* self) {
    const gst::Ptr<GstCaps> caps(gst_pad_get_current_caps(pad));
    const auto entry = [self] {
      return gst::Ptr<GstPad>(gst_element_get_static_pad(self->intake_.entry(), "sink"));
    };
    if (media_type(caps.get()) != "video/x-raw" || gst_pad_is_linked(entry().get()) != FALSE)
      return;
    try {
      int width = 0;
      int height = 0;
      gst_structure_get(gst_caps_get_structure(caps.get(), 0), "width", G_TYPE_INT, &width,
                        "height", G_TYPE_INT, &height, nullptr);
      gst::check_picture_size(width, height);
      if (gst::is_nvmm(caps.get())) self->intake_.switch_to_nvmm();
    } catch (const Error& error) {
      return gst::post_error(bin, error.what());
    }
    const bool linked = gst_pad_link(pad, entry().get()) == GST_PAD_LINK_OK;
    const std::scoped_lock lock(self->mutex_);
    self->has_video_ = linked;
  }

  static void on_all_streams(GstElement* bin, DecoderFeed* self) {
    std::unique_lock lock(self->mutex_);
    if (self->has_video_) return;
    const std::string cause = self->missing_plugin_.empty()
                                  ? "it has no video stream that can be decoded"
                                  : self->missing_plugin_;
    lock.unlock();
    gst::post_error(bin, cause);
  }

  void note_orientation(GstMessage* message) {
    GstTagList* tags = nullptr;
    gst_message_parse_tag(message, &tags);
    const gchar* orientation = nullptr;
    if (gst_tag_list_peek_string_index(tags, GST_TAG_IMAGE_ORIENTATION, 0, &orientation) != FALSE) {
      const std::scoped_lock lock(mutex_);
      is_turned_ = std::string_view(orientation) != "rotate-0";
    }
    gst_tag_list_unref(tags);
  }

  void note_missing_plugin(GstMessage* message) {
    const GValue* detail = gst_structure_get_value(gst_message_get_structure(message), "detail");
    if (detail == nullptr || detail->g_type != GST_TYPE_CAPS) return;
    const std::string_view type = media_type(gst_value_get_caps(detail));
    const std::scoped_lock lock(mutex_);
    const bool is_picture = type.starts_with("video/") || type.starts_with("image/");
    if (is_picture && decoders_.allowed() == CodecChoice::hardware) {
      missing_plugin_ = "no hardware decoder here takes it; remove 'decoder: hardware'";
    } else if (is_picture) {
      missing_plugin_ = fmt::format("GStreamer has no {}; install the package {}",
                                    gst::take(gst_missing_plugin_message_get_description(message)),
                                    packages_for(type));
    } else if (missing_plugin_.empty()) {
      missing_plugin_ = fmt::format("it is {}, not a video or a picture", type);
    }
  }

  GstElement* bin_;
  Intake& intake_;
  DecoderChoice& decoders_;
  Explain explain_;
  std::optional<Clock::time_point> keyframe_due_;  ///< Not for a file.
  std::atomic<std::int64_t> damaged_frames_ = 0;

  mutable std::mutex mutex_;
  std::string decoder_ = "raw video";
  std::string missing_plugin_;
  GstVideoColorimetry container_tags_{};
  GstVideoColorimetry bitstream_tags_{};  ///< Only if the decoder is hardware.
  bool has_video_ = false;
  bool has_audio_ = false;
  bool is_turned_ = false;
};

}  // namespace

std::unique_ptr<Feed> add_decoder_feed(const FeedSite& site, GstElement* head, Explain explain) {
  return std::make_unique<DecoderFeed>(site, head, std::move(explain));
}

}  // namespace edgepipe
