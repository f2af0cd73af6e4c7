#include "outputs/encoding/encoder.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <gst/video/video.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/packing.hpp"
#include "media/gst/sender.hpp"
#include "media/nvmm/surface_pool.hpp"
#include "outputs/encoding/encoder_types.hpp"

namespace edgepipe {
namespace {

/// What an encoder is expected to hold, at most.
constexpr int kSurfacesInEncoder = 8;

/// The request travels with its frame, through the queue before the encoder.
constexpr auto kWantsKeyframe = GST_VIDEO_BUFFER_FLAG_LAST;

constexpr int kTrialFrames = 2;
constexpr std::chrono::seconds kTrialPatience{30};

EncoderSettings settings_of(const EncoderKeys& keys, const VideoFormat& format, bool live) {
  const auto rounded = [](double number) { return static_cast<int>(std::lround(number)); };
  EncoderSettings settings;
  settings.live = live;
  if (keys.bits_per_second) settings.bits_per_second = rounded(*keys.bits_per_second);
  if (keys.quality) settings.quantizer = rounded(50 - 0.4 * *keys.quality);
  const double seconds =
      keys.keyframe_seconds.value_or(keys.usual_keyframe_seconds.value_or(live ? 2 : 10));
  settings.keyframe_frames =
      std::max(1, rounded(seconds * stated_or_assumed(format.frame_rate).value()));
  settings.keyframes_at_cuts = !keys.keyframe_seconds;
  return settings;
}

gst::Factory parser_of(VideoCodec codec) {
  return {codec == VideoCodec::h264 ? "h264parse" : "h265parse", gst::kBad};
}

/// From the encoder's own thread, just before it is given the frame. A Jetson's encoder has a way
/// of its own, which names no frame.
void force_keyframe(GstElement* encoder) {
  if (g_signal_lookup("force-IDR", G_OBJECT_TYPE(encoder)) != 0) {
    return g_signal_emit_by_name(encoder, "force-IDR");
  }
  gst_pad_send_event(gst::Ptr<GstPad>(gst_element_get_static_pad(encoder, "src")).get(),
                     gst_video_event_new_upstream_force_key_unit(GST_CLOCK_TIME_NONE, TRUE, 0));
}

}  // namespace

Encoder::Encoder(const EncoderType& type, const EncoderSettings& settings,
                 const VideoFormat& format, const MediaContext& context)
    : type_(type), settings_(settings), format_(format), device_(context.device) {
  if (!type.needs.surface) return;
  const int count = context.frames_in_flight + gst::Sender::kQueuedBuffers + kSurfacesInEncoder;
  surfaces_ = std::make_unique<nvmm::SurfacePool>(taggable_format(), context, count);
}

Encoder::~Encoder() = default;

std::string Encoder::name() const {
  return fmt::format("{} ({})", describe(type_.codec), type_.factory.name);
}

EncoderNeeds Encoder::needs() const {
  EncoderNeeds needs = type_.needs;
  needs.surface = surfaces_ && surfaces_->kernels_can_write();
  return needs;
}

VideoFormat Encoder::taggable_format() const {
  return type_.needs.standard_colors ? in_standard_colors(format_) : format_;
}

void Encoder::run_trial() {
  VideoFormat format = taggable_format();
  format.pixels = type_.needs.formats.front();
  Pool blanks(device_);
  std::atomic<bool> has_given = false;
  gst::Sender sender(kTrialPatience);
  append_to(sender, format);
  sender.start_collecting(nullptr, [&](GstSample* /*sample*/) { has_given = true; });
  constexpr std::chrono::milliseconds kDuration{40};
  for (int i = 0; i < kTrialFrames; ++i) {
    const Canvas blank = surfaces_ ? surfaces_->acquire() : blanks.acquire(format);
    push(sender, {format, blank.finished(), {i, i * kDuration, kDuration}});
  }
  sender.finish();
  if (!has_given) throw Error("it gave nothing for the frames that it took");
}

void Encoder::append_to(gst::Sender& sender, VideoFormat format) const {
  // Only x264 starts without a frame rate.
  const bool is_x264 = type_.codec == VideoCodec::h264 && !type_.is_hardware;
  if (!is_x264) format.frame_rate = stated_or_assumed(format.frame_rate);
  const gst::Ptr<GstCaps> caps = gst::caps_of(format);
  if (surfaces_) gst::mark_as_nvmm(caps.get());
  sender.set_caps(caps.get());
  GstElement* encoder = sender.append(type_.factory);
  type_.configure(encoder, settings_);
  gst::add_probe(encoder, "sink", GST_PAD_PROBE_TYPE_BUFFER_LIST, [encoder](GstPadProbeInfo* info) {
    const GstBuffer* frame = gst_buffer_list_get(gst_pad_probe_info_get_buffer_list(info), 0);
    if (GST_BUFFER_FLAG_IS_SET(frame, kWantsKeyframe)) force_keyframe(encoder);
    return GST_PAD_PROBE_OK;
  });
  gst::set(sender.append(parser_of(type_.codec)), "config-interval", -1);
}

VideoCodec Encoder::codec() const { return type_.codec; }
int Encoder::early_frames() const { return type_.early_frames; }

Canvas Encoder::acquire_surface() { return surfaces_->acquire(); }

std::uint64_t Encoder::push(gst::Sender& sender, const Frame& frame, bool as_keyframe) {
  gst::Ptr<GstBufferList> packed;
  std::uint64_t copied_bytes = 0;
  if (surfaces_) {
    auto [descriptor, copied] = surfaces_->pack(frame);
    packed = gst::pack_timed(std::move(descriptor), frame.time);
    copied_bytes = copied ? picture_bytes(frame.format) : 0;
  } else {
    packed = gst::pack_video(frame);
  }
  if (as_keyframe) GST_BUFFER_FLAG_SET(gst_buffer_list_get(packed.get(), 0), kWantsKeyframe);
  sender.push(std::move(packed));
  return copied_bytes;
}

PlaneShape encodable_size(const VideoFormat& format, VideoCodec codec) {
  const bool is_h265 = codec == VideoCodec::h265;
  int least = is_h265 ? 16 : 2;
  // H.265's higher levels have no smaller blocks.
  if (is_h265 && std::max(format.width, format.height) > 4096) least = 32;
  return {std::max(least, round_up(format.width, 2)), std::max(least, round_up(format.height, 2))};
}

std::unique_ptr<Encoder> choose_encoder(const EncoderKeys& keys, const std::string& label,
                                        const VideoFormat& format, bool live,
                                        const MediaContext& context) {
  const EncoderSettings settings = settings_of(keys, format, live);
  const MediaContext own = context.for_endpoint(label);

  std::vector<std::string> failures;
  for (const EncoderType& type : encoder_types()) {
    if (type.codec != keys.codec || !allows(keys.choice, type.is_hardware)) continue;
    if (type.is_hardware && !gst::is_installed(type.factory)) {
      // Some releases of a Jetson's plugin leave out the encoders that the module lacks.
      if (type.needs.surface && gst::is_installed({"nvv4l2decoder", gst::kJetson})) {
        failures.push_back(fmt::format("this board has no {}", type.factory.name));
      }
      continue;
    }
    try {
      auto encoder = std::make_unique<Encoder>(type, settings, format, own);
      if (type.is_hardware) encoder->run_trial();
      if (!failures.empty()) {
        own.on_fallback(
            fmt::format("encoding with {}: {}", type.factory.name, join(failures, "; ")));
      }
      return encoder;
    } catch (const Error& error) {
      failures.push_back(fmt::format("{} does not work ({})", type.factory.name, error.what()));
    }
  }
  const std::string causes = join(failures, "; ");
  throw NoHardwareCodec(fmt::format("no hardware encoder for '{}': {}; remove 'encoder: hardware'",
                                    label, causes.empty() ? "GStreamer has none here" : causes),
                        causes);
}

}  // namespace edgepipe
