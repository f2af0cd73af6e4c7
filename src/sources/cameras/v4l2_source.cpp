#include "base/text.hpp"
#include "media/gst/caps.hpp"
#include "sources/cameras/camera_setup.hpp"
#include "sources/cameras/raw_formats.hpp"
#include "sources/cameras/sensor_bin.hpp"
#include "sources/decoding/decoder_bin.hpp"

namespace edgepipe {
namespace {

bool is_jpeg(const CaptureMode& mode) { return mode.format == "MJPG" || mode.format == "JPEG"; }

gst::Ptr<GstCaps> caps_of(const CaptureMode& mode) {
  gst::Ptr<GstCaps> caps(gst_caps_new_simple(is_jpeg(mode) ? "image/jpeg" : "video/x-raw", "width",
                                             G_TYPE_INT, mode.width, "height", G_TYPE_INT,
                                             mode.height, nullptr));
  if (!is_jpeg(mode)) {
    gst_caps_set_simple(caps.get(), "format", G_TYPE_STRING,
                        mode.format == "YUYV" ? "YUY2" : mode.format.c_str(), nullptr);
  }
  if (mode.fps > 0) {
    // A range, since the driver's own fraction may not be the nearest one.
    const Fraction least = gst::as_fraction(mode.fps * 0.9999);
    const Fraction most = gst::as_fraction(mode.fps * 1.0001);
    gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION_RANGE, least.numerator,
                        least.denominator, most.numerator, most.denominator, nullptr);
  }
  return caps;
}

/// Its driver is asked to write into the importer's buffers, which not all can.
class RawCameraBin final : public SourceBin {
 public:
  using SourceBin::SourceBin;

  std::string decoder() const override { return "raw video"; }

  std::string fallback_after(const std::string& cause) const override {
    return "its driver does not write into our buffers: " + cause;
  }
};

/// A camera that is plugged in again may get another number.
class StablePathRecovery final : public SourceRecovery {
 public:
  explicit StablePathRecovery(std::filesystem::path device) : device_(std::move(device)) {}

  void before_attempt(SourceSpec& spec) override {
    if (!stable_path_.empty()) spec.path = stable_path_;
  }

  void note_success() override {
    if (stable_path_.empty()) stable_path_ = stable_path_of(device_);
  }

 private:
  std::filesystem::path device_;
  std::filesystem::path stable_path_;
};

/// udev rules give cameras names of their own, which are links.
bool is_camera_path(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::string name = path.lexically_normal();
  return name.starts_with("/dev/video") || name.starts_with("/dev/v4l/") ||
         std::filesystem::canonical(path, ignored).string().starts_with("/dev/video");
}

std::unique_ptr<SourceSettings> configure_v4l2(const SourceEntry& entry, SourceSpec& spec) {
  spec.path = entry.uri.path(entry.folder);
  auto settings = std::make_unique<V4l2Settings>();
  settings->width = spec.width;
  settings->height = spec.height;
  settings->fps = entry.arguments.find<double>("fps");
  settings->format = entry.arguments.find<std::string>("format");
  settings->bits = spec.bits;
  settings->exposure = entry.arguments.find<double>("exposure");
  settings->gain = entry.arguments.find<int>("gain");
  settings->flip = entry.arguments.find<Flip>("flip");
  return settings;
}

const SourceRegistration kV4l2Source({
    .rank = 20,
    .schemes = {"v4l2://"},
    .parameters = joined(joined(video_mode_parameters({}, {}, {}), timeout_parameters()),
                         {{"format",
                           Choice{{"nv12", "yuyv", "uyvy", "mjpeg", "gray", "gray16", "bayer"}},
                           {},
                           "What it sends."},
                          {"gain", Integer{0, 1'000'000}, {}, "In the camera's own units."},
                          kExposureKey,
                          kFlipKey,
                          kDecoderKey}),
    .configure = configure_v4l2,
    .takes_path = is_camera_path,
    .is_camera = true,
    .is_exclusive = true,
});

}  // namespace

std::unique_ptr<SourceBin> V4l2Settings::add_bin(const BinContext& context) const {
  const CaptureMode mode = prepare_camera(context.spec.path, *this, context.media.camera_control);
  if (const std::optional raw = raw_format_of(mode.format))
    return add_sensor_bin(context, mode, *raw);
  GstElement* camera = context.pipeline.add({"v4l2src", gst::kGood});
  gst::set(camera, "device", context.spec.path);
  GstElement* filter = context.pipeline.add_filter(caps_of(mode).get());
  if (is_jpeg(mode)) {
    auto bin = std::make_unique<DecoderBin>(context);
    gst::Pipeline::link({camera, filter, bin->decodebin()});
    return bin;
  }
  if (!context.uses_fallback) gst::set(camera, "io-mode", "userptr");
  gst::Pipeline::link({camera, filter, context.importer.input()});
  return std::make_unique<RawCameraBin>(context);
}

std::unique_ptr<SourceRecovery> V4l2Settings::make_recovery(const SourceSpec& spec) const {
  return std::make_unique<StablePathRecovery>(spec.path);
}

}  // namespace edgepipe
