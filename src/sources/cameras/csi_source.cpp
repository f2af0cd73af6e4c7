#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "keys/arguments.hpp"
#include "media/gst/caps.hpp"
#include "sources/cameras/argus.hpp"
#include "sources/cameras/camera_setup.hpp"
#include "sources/source_bin.hpp"

namespace edgepipe {
namespace {

constexpr gst::Factory kArgus{argus::kElement, gst::kJetson};

/// nvvidconv's `flip-method`, in the order of `Flip`.
constexpr std::array kFlipMethods{0, 4, 6, 2};

/// Argus says why on standard output. Its element often just ends the stream.
constexpr const char* kRemedy =
    "check the camera's cable and mode, and that no other program has it; if one was killed while "
    "it did, run 'sudo systemctl restart nvargus-daemon'";

class CsiBin final : public SourceBin {
 public:
  using SourceBin::SourceBin;

  std::string decoder() const override { return kArgus.name; }

  std::string explain(const gst::ErrorReport& report) const override {
    return fmt::format("Argus failed ({}); {}", report.error->message, kRemedy);
  }

  std::string explain_silence(const std::string& symptom) const override {
    return fmt::format("{}; {}", symptom, kRemedy);
  }

 private:
  argus::Session session_;
};

struct CsiSettings final : SourceSettings {
  int sensor = 0;
  VideoFormat format;
  std::optional<int> mode;
  std::optional<Duration> exposure;
  std::optional<double> gain;
  std::optional<Flip> flip;

  std::unique_ptr<SourceBin> add_bin(const BinContext& context) const override {
    if (!gst::is_installed(kArgus)) throw Error("csi:// needs a Jetson: " + gst::missing(kArgus));
    FrameImporter::check_nvmm();
    auto bin = std::make_unique<CsiBin>(context);
    GstElement* camera = context.pipeline.add(kArgus);
    gst::set(camera, "sensor-id", sensor);
    if (mode) gst::set(camera, "sensor-mode", *mode);
    if (exposure) gst::set(camera, "exposuretimerange", fmt::format("{0} {0}", exposure->count()));
    if (gain) {
      gst::set(camera, "gainrange", fmt::format("{0} {0}", *gain));
      gst::set_if_known(camera, "ispdigitalgainrange", "1 1");  // Or the ISP would undo it.
    }
    context.importer.switch_to_nvmm();
    GstElement* converter = context.importer.input();
    if (flip) gst::set(converter, "flip-method", kFlipMethods.at(static_cast<std::size_t>(*flip)));
    const gst::Ptr<GstCaps> caps(gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, "NV12", "width", G_TYPE_INT, format.width, "height",
        G_TYPE_INT, format.height, "framerate", GST_TYPE_FRACTION, format.frame_rate.numerator,
        format.frame_rate.denominator, nullptr));
    gst::mark_as_nvmm(caps.get());
    gst::Pipeline::link({camera, context.pipeline.add_filter(caps.get()), converter});
    return bin;
  }

  /// Without the plugin there is no Argus to recover from.
  std::unique_ptr<SourceRecovery> make_recovery(const SourceSpec& spec) const override {
    return gst::is_installed(kArgus) ? argus::recovery_of(spec.location) : nullptr;
  }
};

std::unique_ptr<SourceSettings> configure_csi(const SourceEntry& entry, SourceSpec& spec) {
  const double fps = entry.arguments.get<double>("fps");
  if (fps != std::floor(fps)) {
    throw UsageError(origin_of(entry.node, "fps"),
                     fmt::format("a CSI camera's 'fps' must be a whole number, such as {}, since "
                                 "NVIDIA's plugin cuts off the rest",
                                 std::ceil(fps)));
  }
  const std::string& sensor = entry.uri.rest();
  if (sensor.empty() || sensor.size() > 2 ||
      sensor.find_first_not_of("0123456789") != std::string::npos)
    entry.uri.refuse("a camera's number must follow csi://, as in csi://0");
  spec.location = sensor;
  spec.shown_uri = "csi://" + sensor;
  auto settings = std::make_unique<CsiSettings>();
  settings->sensor = std::stoi(sensor);
  settings->format = spec.likely_format({});
  settings->format.frame_rate = {static_cast<int>(fps), 1};
  settings->mode = entry.arguments.find<int>("mode");
  settings->exposure = entry.arguments.find_duration("exposure");
  settings->gain = entry.arguments.find<double>("gain");
  settings->flip = entry.arguments.find<Flip>("flip");
  return settings;
}

const SourceRegistration kCsiSource({
    .rank = 10,
    .schemes = {"csi://"},
    .parameters =
        joined(joined(video_mode_parameters(1920, 1080, 30.0), timeout_parameters()),
               {{"mode", Integer{0, 255}, {}, "The sensor mode; the nearest if left out."},
                {"gain", Number{1, 1000}, {}, "A factor; automatic if left out."},
                kExposureKey,
                kFlipKey}),
    .configure = configure_csi,
    .is_camera = true,
    .is_exclusive = true,
});

}  // namespace
}  // namespace edgepipe
