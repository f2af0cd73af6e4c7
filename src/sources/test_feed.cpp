#include <map>

#include "media/gst/caps.hpp"
#include "sources/feed.hpp"

namespace edgepipe {
namespace {

VideoFormat pattern_format(const Arguments& options) {
  VideoFormat format;
  format.pixels = options.find<PixelFormat>("format").value_or(PixelFormat::nv12);
  format.width = options.get<int>("width");
  format.height = options.get<int>("height");
  format.matrix = options.find<ColorMatrix>("matrix").value_or(customary_matrix(format.height));
  format.range = options.find<ColorRange>("range").value_or(ColorRange::limited);
  format.frame_rate = gst::as_fraction(options.get<double>("fps"));
  return format;
}

class TestFeed final : public Feed {
 public:
  TestFeed(gst::Pipeline& pipeline, GstElement* next, const Arguments& options) {
    const std::map<std::string, std::string> patterns{
        {"bars", "smpte"}, {"ball", "ball"}, {"checkers", "checkers-8"}, {"noise", "snow"}};
    const auto& pattern = options.get<std::string>("pattern");
    GstElement* generator = pipeline.add({"videotestsrc", gst::kBase});
    gst::set(generator, "pattern", patterns.at(pattern));
    if (pattern == "bars" || pattern == "checkers") gst::set(generator, "horizontal-speed", "3");

    if (const std::optional frames = options.find<int>("frames")) {
      gst::set(generator, "num-buffers", *frames);
      duration_ = std::chrono::round<std::chrono::nanoseconds>(
          std::chrono::duration<double>(*frames / options.get<double>("fps")));
    } else {
      gst::set(generator, "is-live", "true");
    }
    gst::Pipeline::link(
        {generator, pipeline.add_filter(gst::caps_of(pattern_format(options)).get()), next});
  }

  std::string decoder() const override { return "videotestsrc"; }
  std::optional<std::chrono::nanoseconds> duration() const override { return duration_; }

 private:
  std::optional<std::chrono::nanoseconds> duration_;
};

}  // namespace

std::unique_ptr<Feed> add_test_feed(const FeedSite& site) {
  return std::make_unique<TestFeed>(site.pipeline, site.intake.entry(), site.spec.options);
}

}  // namespace edgepipe
