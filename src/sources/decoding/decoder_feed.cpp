#include <atomic>
#include <mutex>
#include <string_view>

#include <fmt/core.h>
#include <gst/pbutils/pbutils.h>

#include "base/error.hpp"
#include "base/time.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/cuda_memory.hpp"
#include "sources/decoding/color_tags.hpp"
#include "sources/decoding/decoder_guards.hpp"
#include "sources/feed.hpp"

namespace edgepipe {
namespace {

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

/// The first video stream of anything that GStreamer can decode.
class DecoderFeed final : public Feed {
 public:
  DecoderFeed(const FeedSite& site, GstElement* head, Explain explain)
      : context_(site.context),
        bin_(site.pipeline.add({"decodebin", gst::kBase})),
        intake_(site.intake),
        decoders_(site.decoders),
        explain_(std::move(explain)) {
    gst::Pipeline::link({head, bin_});
    if (site.spec.kind != SourceKind::file) {
      drop_cut_off_jpegs(bin_, damaged_frames_);
      mark_jpegs_as_parsed(bin_);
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

  StreamTags stream_tags() const override { return color_tags_.found(); }

  int sound_tracks() const override { return sound_tracks_; }

  std::vector<std::string> caveats() const override {
    std::vector<std::string> caveats;
    if (has_more_video_) caveats.emplace_back("only its first track of video is taken");
    if (has_subtitles_) caveats.emplace_back("its subtitles are not copied to the outputs");
    return caveats;
  }

  std::int64_t damaged_frames() const override { return damaged_frames_; }

  void observe(GstMessage* message) override {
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
  static gboolean wants_decoded(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps,
                                DecoderFeed* self) {
    const std::string_view type = media_type(caps);
    if (type.starts_with("text/") || type.starts_with("subpicture/")) self->has_subtitles_ = true;
    return gst::is_sound(caps) ? FALSE : TRUE;
  }

  static gst::AutoplugChoice choose_factory(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps,
                                            GstElementFactory* factory, DecoderFeed* self) {
    if (displaces_colors(factory, caps)) return gst::kSkipFactory;
    const bool usable = !decodes_pictures(factory) || self->decoders_.admits(factory, caps);
    return usable ? gst::kTryFactory : gst::kSkipFactory;
  }

  static void on_element(GstBin* bin, GstElement* element, DecoderFeed* self) {
    GstElementFactory* factory = gst_element_get_factory(element);
    if (factory == nullptr) return;
    const std::string name = GST_OBJECT_NAME(factory);
    if (name == "h264parse" || name == "h265parse") {
      drop_gaps(element);
      self->color_tags_.hold_back_from(element);
      if (self->keyframe_due_) {
        // A camera may give its headers only in the SDP, which a Jetson's decoder never sees. For
        // H.265 from a container, this would garble the first frame.
        gst::set(element, "config-interval", -1);
        start_at_keyframe(element, *self->keyframe_due_);
      }
    }
    if (!decodes_pictures(factory)) return;
    if (!self->keyframe_due_) gst::set_if_known(element, "output-corrupt", "false");
    self->decoders_.begin_trial(factory);
    self->shares_context_ = gst::share_cuda_context(element, self->context_);
    if (is_hardware(factory)) {
      drop_gaps(element);
      if (!gives_nvmm(factory)) drain_before_resizing(element);
      if (media_type(gst::caps_at(GST_ELEMENT(bin)).get()) == "image/jpeg")
        gst::set_if_known(element, "mjpeg", "true");
      self->color_tags_.read_before(element, /*needs_range=*/!gives_nvmm(factory));
    }
    const std::scoped_lock lock(self->mutex_);
    self->decoder_ = name;
  }

  static void on_stream(GstElement* bin, GstPad* pad, DecoderFeed* self) {
    const gst::Ptr<GstCaps> caps = gst::caps_of(pad);
    if (gst::is_sound(caps.get())) ++self->sound_tracks_;
    const auto entry = [self] {
      return gst::Ptr<GstPad>(gst_element_get_static_pad(self->intake_.entry(), "sink"));
    };
    if (media_type(caps.get()) != "video/x-raw") return;
    if (gst_pad_is_linked(entry().get()) != FALSE) {
      self->has_more_video_ = true;
      return;
    }
    try {
      const PlaneShape size = gst::size_of(caps.get());
      gst::check_picture_size(size.width, size.height);
      self->decoders_.check_result(caps.get());
      if (gst::is_nvmm(caps.get())) self->intake_.switch_to_nvmm();
      if (self->shares_context_ && gst::is_nv12(caps.get())) self->intake_.accept_cuda_memory();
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

  void note_missing_plugin(GstMessage* message) {
    const GValue* detail = gst_structure_get_value(gst_message_get_structure(message), "detail");
    if (detail == nullptr || detail->g_type != GST_TYPE_CAPS) return;
    const std::string_view type = media_type(gst_value_get_caps(detail));
    const std::scoped_lock lock(mutex_);
    const bool is_picture = type.starts_with("video/") || type.starts_with("image/");
    if (is_picture && decoders_.allowed() == CodecChoice::hardware) {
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

  const MediaContext& context_;
  GstElement* bin_;
  Intake& intake_;
  DecoderChoice& decoders_;
  Explain explain_;
  std::optional<Clock::time_point> keyframe_due_;  ///< Not of a file.
  ColorTags color_tags_;
  std::atomic<bool> has_more_video_ = false;
  std::atomic<int> sound_tracks_ = 0;
  std::atomic<bool> has_subtitles_ = false;
  std::atomic<bool> shares_context_ = false;
  std::atomic<std::int64_t> damaged_frames_ = 0;

  mutable std::mutex mutex_;
  std::string decoder_ = "raw video";
  std::string missing_plugin_;
  bool has_video_ = false;
};

}  // namespace

std::unique_ptr<Feed> add_decoder_feed(const FeedSite& site, GstElement* head, Explain explain) {
  return std::make_unique<DecoderFeed>(site, head, std::move(explain));
}

}  // namespace edgepipe
