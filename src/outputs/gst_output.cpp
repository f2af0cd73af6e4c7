#include <array>
#include <cstdlib>

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include "base/error.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/packing.hpp"
#include "outputs/output_type.hpp"
#include "outputs/sending_output.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {
namespace {

struct Screen {
  gst::Factory sink;
  const char* variable;  ///< What names its display server; null if it draws without one.
};

constexpr const char* kX = "gstreamer1.0-x";
constexpr std::array<Screen, 6> kScreens{{{{"nv3dsink", gst::kJetson}, "DISPLAY"},
                                          {{"waylandsink", gst::kBad}, "WAYLAND_DISPLAY"},
                                          {{"xvimagesink", kX}, "DISPLAY"},
                                          {{"ximagesink", kX}, "DISPLAY"},
                                          {{"nvdrmvideosink", gst::kJetson}, nullptr},
                                          {{"kmssink", gst::kBad}, nullptr}}};

bool opens(const gst::Factory& sink) {
  if (!gst::is_installed(sink)) return false;
  gst::Pipeline trial([](GstMessage* /*message*/) {});
  trial.add(sink);
  return gst_element_set_state(trial.element(), GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE;
}

/// autovideosink would discard the picture when there is no screen.
gst::Factory find_screen() {
  for (const auto& [sink, variable] : kScreens) {
    if ((variable == nullptr || std::getenv(variable) != nullptr) && opens(sink)) return sink;
  }
  const bool has_x = std::getenv("DISPLAY") != nullptr;
  if (has_x && !gst::is_installed(kScreens[3].sink)) throw Error(gst::missing(kScreens[3].sink));
  throw Error(has_x ? "cannot write 'display://': DISPLAY names no screen that this user may open"
                    : "cannot write 'display://': there is no screen; set DISPLAY, or stream to "
                      "rtsp:// instead");
}

bool follows_video_meta(GstPad* pad) {
  const gst::Ptr<GstCaps> caps(gst_pad_get_current_caps(pad));
  GstQuery* query = gst_query_new_allocation(caps.get(), FALSE);
  gst_pad_peer_query(pad, query);
  const bool follows =
      gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr) != FALSE;
  gst_query_unref(query);
  return follows;
}

/// A copy in the layout that the caps imply, without our padding.
GstBuffer* repacked(GstBuffer* buffer, const VideoFormat& format) {
  GstVideoInfo info;
  gst_video_info_from_caps(&info, gst::caps_of(format).get());
  GstBuffer* packed = gst_buffer_new_allocate(nullptr, info.size, nullptr);
  gst_buffer_copy_into(packed, buffer, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  GstVideoFrame from;
  GstVideoFrame to;
  gst_video_frame_map(&from, &info, buffer, GST_MAP_READ);
  gst_video_frame_map(&to, &info, packed, GST_MAP_WRITE);
  gst_video_frame_copy(&to, &from);
  gst_video_frame_unmap(&to);
  gst_video_frame_unmap(&from);
  return packed;
}

/// Raw video for a screen, or for the user's own elements.
class RawOutput final : public FrameSender {
 public:
  RawOutput(std::string description, const OutputContext& context)
      : FrameSender(context.label, context.patience()), description_(std::move(description)) {}
  RawOutput(const RawOutput&) = delete;
  RawOutput& operator=(const RawOutput&) = delete;
  ~RawOutput() override { stop(); }

 protected:
  std::string start(gst::Sender& sender, const VideoFormat& format) override {
    origin_.reset();
    sender.set_caps(gst::caps_of(format).get());
    suit_layout_after(sender.append({"videoconvert", gst::kBase}), format);
    sender.start_described(description_);
    return "raw video";
  }

  gst::Ptr<GstBufferList> pack(const Frame& taken) override {
    Frame frame = taken;
    if (!origin_) origin_ = frame.time.start;
    frame.time.start -= *origin_;
    return gst::pack_video(frame);
  }

 private:
  /// The converter lets our planes through when it can, even to elements that would misread them.
  void suit_layout_after(GstElement* converter, const VideoFormat& format) {
    const auto on_buffer = [this, converter, format,
                            follows = std::optional<bool>()](GstPadProbeInfo* info) mutable {
      auto* transform = GST_BASE_TRANSFORM(converter);
      if (gst_base_transform_is_passthrough(transform) != FALSE) {
        if (!follows) follows = follows_video_meta(transform->srcpad);
        if (*follows) return GST_PAD_PROBE_OK;
        const gst::Ptr<GstBuffer> padded(gst_pad_probe_info_get_buffer(info));
        info->data = repacked(padded.get(), format);
      }
      count_copy(picture_bytes(format));
      return GST_PAD_PROBE_OK;
    };
    gst::add_probe(converter, "src", GST_PAD_PROBE_TYPE_BUFFER, on_buffer);
  }

  std::string description_;
  std::optional<std::chrono::nanoseconds> origin_;
};

Picture in_working_format(Recipe& recipe, const Picture& picture) {
  return as_one_of(recipe, picture, kAnyWorkingFormat);
}

OutputSetup configure_gst(const OutputRequest& request) {
  const std::string description = request.uri.description();
  const auto open = [description](const OutputContext& context) {
    return std::make_unique<RawOutput>(description, context);
  };
  return {.takes = TakesFrames{open, in_working_format},
          .label = label_of_description(description),
          .is_video = true,
          .preflight = [description] { gst::check_description(description, GST_PAD_SINK); }};
}

OutputSetup configure_display(const OutputRequest& request) {
  request.uri.require_nothing_more();
  const auto open = [](const OutputContext& context) {
    return std::make_unique<RawOutput>(find_screen().name, context);
  };
  return {.takes = TakesFrames{open, in_working_format}, .is_video = true, .needs_real_time = true};
}

const OutputRegistration kGstOutput({{"gst://"}, {}, configure_gst});
const OutputRegistration kDisplayOutput({{"display://"}, {}, configure_display});

}  // namespace
}  // namespace edgepipe
