#include "outputs/encoding/encoder_types.hpp"

#include <fmt/core.h>

namespace edgepipe {
namespace {

using gst::set;
using gst::set_if_known;

// These two give about the same picture. Only software can vary the quantiser by what the eye sees.
constexpr int kDefaultRateFactor = 20;
constexpr int kDefaultQuantizer = 22;

// Each encoder holds a bit rate within a buffer of one second.

int kilobits(int bits) { return (bits + 500) / 1000; }

void configure_x264(GstElement* x264, const EncoderSettings& settings) {
  set(x264, "speed-preset", settings.live ? "ultrafast" : "veryfast");
  if (settings.live) set(x264, "tune", "zerolatency");
  set(x264, "key-int-max", settings.keyframe_frames);
  if (!settings.keyframes_at_cuts) set(x264, "option-string", "scenecut=0");
  if (const std::optional bits = settings.bits_per_second) {
    set(x264, "bitrate", kilobits(*bits));
    set(x264, "vbv-buf-capacity", 1000);
  } else {
    set(x264, "pass", settings.quantizer ? "quant" : "qual");
    set(x264, "quantizer", settings.quantizer.value_or(kDefaultRateFactor));
    // Or the element caps even constant quality at its default 2 Mbit/s.
    set(x264, "vbv-buf-capacity", 0);
  }
}

void configure_x265(GstElement* x265, const EncoderSettings& settings) {
  set(x265, "speed-preset", settings.live ? "ultrafast" : "veryfast");
  // Not "no tuning": the element then reads before its table of names, and on arm64 fails to start.
  set(x265, "tune", settings.live ? "zerolatency" : "ssim");
  set(x265, "key-int-max", settings.keyframe_frames);
  // By default a recording cannot be cut at its keyframes, and each carries 2 kB of text.
  std::string options = "open-gop=0:info=0";
  if (!settings.keyframes_at_cuts) options += ":scenecut=0";
  if (const std::optional bits = settings.bits_per_second) {
    set(x265, "bitrate", kilobits(*bits));
    options += fmt::format(":vbv-maxrate={0}:vbv-bufsize={0}", kilobits(*bits));
  } else if (const std::optional quantizer = settings.quantizer) {
    set(x265, "qp", *quantizer);
  } else {
    options += fmt::format(":crf={}", kDefaultRateFactor);
  }
  set(x265, "option-string", options);
}

void configure_jetson(GstElement* encoder, const EncoderSettings& settings) {
  set(encoder, "iframeinterval", settings.keyframe_frames);
  set(encoder, "idrinterval", settings.keyframe_frames);
  set_if_known(encoder, "insert-sps-pps", "true");
  set_if_known(encoder, "insert-vui", "true");
  set_if_known(encoder, "maxperf-enable", "true");
  if (const std::optional bits = settings.bits_per_second) {
    set(encoder, "control-rate", "constant_bitrate");
    set(encoder, "bitrate", *bits);
    set_if_known(encoder, "vbv-size", std::to_string(*bits));
  } else {
    // JetPack 7 is reported to ignore the properties for a constant quantiser. A range of one
    // value comes to the same, under a bit rate that is ample and that H.264's levels still allow.
    constexpr int kAmple = 200'000'000;
    set(encoder, "control-rate", "variable_bitrate");
    set(encoder, "bitrate", kAmple);
    set_if_known(encoder, "vbv-size", std::to_string(kAmple));
    set(encoder, "qp-range",
        fmt::format("{0},{0}:{0},{0}:{0},{0}", settings.quantizer.value_or(kDefaultQuantizer)));
  }
}

void configure_jetson_h264(GstElement* encoder, const EncoderSettings& settings) {
  configure_jetson(encoder, settings);
  set_if_known(encoder, "profile", "High");
}

/// What the desktop plugin's older and newer encoders call the same things.
struct NvencNames {
  const char* rate_control;
  const char* constant_quantizer;
  const char* quantizer_prefix;
  const char* no_reordering;
};

template <const NvencNames& kNamed>
void configure_nvenc(GstElement* encoder, const EncoderSettings& settings) {
  set(encoder, "gop-size", settings.keyframe_frames);
  if (settings.live) set_if_known(encoder, kNamed.no_reordering, "true");
  if (const std::optional bits = settings.bits_per_second) {
    set(encoder, kNamed.rate_control, "cbr");
    set(encoder, "bitrate", kilobits(*bits));
    set_if_known(encoder, "vbv-buffer-size", std::to_string(kilobits(*bits)));
    return;
  }
  set(encoder, kNamed.rate_control, kNamed.constant_quantizer);
  for (const char* kind : {"i", "p", "b"}) {
    set(encoder, (std::string(kNamed.quantizer_prefix) + kind).c_str(),
        settings.quantizer.value_or(kDefaultQuantizer));
  }
}

constexpr NvencNames kNvenc{"rc-mode", "constqp", "qp-const-", "zerolatency"};
constexpr NvencNames kCudaNvenc{"rate-control", "cqp", "qp-", "zero-reorder-delay"};

}  // namespace

const std::vector<EncoderType>& encoder_types() {
  using enum VideoCodec;
  constexpr int kHeldFrames = 8;
  // A Jetson's plugin names a colour space to its driver by the primaries, and never the range.
  static const EncoderNeeds kSurfaces{
      {PixelFormat::nv12}, /*surface=*/true, /*standard_colors=*/true};
  static const EncoderNeeds kNv12{{PixelFormat::nv12}};
  static const std::vector<EncoderType> kTypes{
      {{"nvv4l2h264enc", gst::kJetson}, h264, true, kSurfaces, configure_jetson_h264, kHeldFrames},
      {{"nvv4l2h265enc", gst::kJetson}, h265, true, kSurfaces, configure_jetson, kHeldFrames},
      {{"nvh264enc", gst::kBad}, h264, true, kNv12, configure_nvenc<kNvenc>},
      {{"nvh265enc", gst::kBad}, h265, true, kNv12, configure_nvenc<kNvenc>},
      {{"nvcudah264enc", gst::kBad}, h264, true, kNv12, configure_nvenc<kCudaNvenc>},
      {{"nvcudah265enc", gst::kBad}, h265, true, kNv12, configure_nvenc<kCudaNvenc>},
      {{"x264enc", gst::kUgly}, h264, false, {}, configure_x264},
      {{"x265enc", gst::kBad}, h265, false, {{PixelFormat::i420}}, configure_x265},
  };
  return kTypes;
}

}  // namespace edgepipe
