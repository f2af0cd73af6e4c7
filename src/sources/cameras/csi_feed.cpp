#include <array>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/time.hpp"
#include "media/gst/caps.hpp"
#include "sources/cameras/argus.hpp"
#include "sources/feed.hpp"

namespace edgepipe {
namespace {

constexpr gst::Factory kArgus{argus::kElement, gst::kJetson};

/// nvvidconv's `flip-method`, in the order of `Flip`.
constexpr std::array kFlipMethods{0, 4, 6, 2};

/// Argus says why on standard output. Its element often just ends the stream.
constexpr const char* kRemedy =
    "check the camera's cable and mode, and that no other program has it; if one was killed while "
    "it did, run 'sudo systemctl restart nvargus-daemon'";

void configure(GstElement* camera, const SourceSpec& spec) {
  gst::set(camera, "sensor-id", std::stoi(spec.location));
  if (const std::optional mode = spec.options.find<int>("mode")) {
    gst::set(camera, "sensor-mode", *mode);
  }
  if (const std::optional exposure = spec.options.find<double>("exposure")) {
    gst::set(camera, "exposuretimerange", fmt::format("{0} {0}", from_seconds(*exposure).count()));
  }
  if (const std::optional gain = spec.options.find<double>("gain")) {
    gst::set(camera, "gainrange", fmt::format("{0} {0}", *gain));
    gst::set_if_known(camera, "ispdigitalgainrange", "1 1");  // Or the ISP would undo it.
  }
}

gst::Ptr<GstCaps> wanted_caps(const Arguments& options) {
  const Fraction rate = gst::as_fraction(options.get<double>("fps"));
  gst::Ptr<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, "NV12", "width", G_TYPE_INT,
      options.get<int>("width"), "height", G_TYPE_INT, options.get<int>("height"), "framerate",
      GST_TYPE_FRACTION, rate.numerator, rate.denominator, nullptr));
  gst::mark_as_nvmm(caps.get());
  return caps;
}

class CsiFeed final : public Feed {
 public:
  explicit CsiFeed(const FeedSite& site) {
    GstElement* camera = site.pipeline.add(kArgus);
    configure(camera, site.spec);
    site.intake.switch_to_nvmm();
    if (const std::optional flip = site.spec.options.find<Flip>("flip")) {
      gst::set(site.intake.entry(), "flip-method",
               kFlipMethods.at(static_cast<std::size_t>(*flip)));
    }
    gst::Pipeline::link({camera, site.pipeline.add_filter(wanted_caps(site.spec.options).get()),
                         site.intake.entry()});
  }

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

}  // namespace

std::unique_ptr<Feed> add_csi_feed(const FeedSite& site) {
  if (!gst::is_installed(kArgus)) throw Error("csi:// needs a Jetson: " + gst::missing(kArgus));
  Intake::check_nvmm();
  return std::make_unique<CsiFeed>(site);
}

}  // namespace edgepipe
