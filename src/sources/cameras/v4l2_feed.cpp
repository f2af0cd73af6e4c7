#include "media/gst/caps.hpp"
#include "sources/cameras/camera_setup.hpp"
#include "sources/feed.hpp"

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

class RawCameraFeed final : public Feed {
 public:
  explicit RawCameraFeed(bool borrows_our_memory) : borrows_our_memory_(borrows_our_memory) {}

  std::string decoder() const override { return "raw video"; }
  bool borrows_our_memory() const override { return borrows_our_memory_; }

 private:
  bool borrows_our_memory_;
};

}  // namespace

std::unique_ptr<Feed> add_v4l2_feed(const FeedSite& site, bool may_borrow_our_memory) {
  const CaptureMode mode = prepare_camera(site.spec, site.context.camera_control);
  GstElement* camera = site.pipeline.add({"v4l2src", gst::kGood});
  gst::set(camera, "device", site.spec.path);
  GstElement* filter = site.pipeline.add_filter(caps_of(mode).get());
  gst::Pipeline::link({camera, filter});
  if (is_jpeg(mode)) return add_decoder_feed(site, filter);

  if (may_borrow_our_memory) gst::set(camera, "io-mode", "userptr");
  gst::Pipeline::link({filter, site.intake.entry()});
  return std::make_unique<RawCameraFeed>(may_borrow_our_memory);
}

}  // namespace edgepipe
