#include <map>

#include "base/text.hpp"
#include "media/gst/caps.hpp"
#include "sources/source_bin.hpp"

namespace edgepipe {
namespace {

struct TestSettings : SourceSettings {
  VideoFormat format;
  double fps = 0;
  std::string pattern;
  std::optional<int> frames;
};

class TestBin final : public SourceBin {
 public:
  TestBin(const BinContext& context, const TestSettings& settings) : SourceBin(context) {
    const std::map<std::string, std::string> patterns{
        {"bars", "smpte"}, {"ball", "ball"}, {"checkers", "checkers-8"}, {"noise", "snow"}};
    GstElement* generator = context.pipeline.add({"videotestsrc", gst::kBase});
    gst::set(generator, "pattern", patterns.at(settings.pattern));
    if (contains({"bars", "checkers"}, settings.pattern))
      gst::set(generator, "horizontal-speed", 3);
    if (settings.frames) {
      gst::set(generator, "num-buffers", *settings.frames);
      duration_ = from_seconds(*settings.frames / settings.fps);
    } else {
      gst::set(generator, "is-live", "true");
    }
    VideoFormat format = settings.format;
    format.frame_rate = gst::as_fraction(settings.fps);
    gst::Pipeline::link({generator, context.pipeline.add_filter(gst::caps_of(format).get()),
                         context.importer.input()});
  }

  std::string decoder() const override { return "videotestsrc"; }
  std::optional<Duration> duration() const override { return duration_; }

 private:
  std::optional<Duration> duration_;
};

std::unique_ptr<SourceSettings> configure_test(const SourceEntry& entry, SourceSpec& spec) {
  entry.uri.require_nothing_more();
  auto settings = std::make_unique<SettingsFor<TestBin, TestSettings>>();
  settings->format = spec.likely_format({});
  settings->format.pixels = entry.arguments.get<PixelFormat>("format");
  settings->fps = entry.arguments.get<double>("fps");
  settings->pattern = entry.arguments.get<std::string>("pattern");
  settings->frames = entry.arguments.find<int>("frames");
  spec.shown_uri = "test://";
  spec.never_ends = !settings->frames;
  return settings;
}

const SourceRegistration kTestSource({
    .rank = 110,
    .schemes = {"test://"},
    .parameters = joined(
        video_mode_parameters(1280, 720, 30.0),
        {{"frames", Integer{1, 1'000'000'000}, {}, "Makes this many, as fast as they are taken."},
         {"pattern", Choice{{"bars", "ball", "checkers", "noise"}}, "bars", "What moves."},
         {"format", Choice{{"gray", "nv12", "rgba", "i420", "yuyv", "uyvy", "rgb", "gray16"}},
          "nv12", "The pixel format."},
         kRealtimeKey}),
    .configure = configure_test,
    .ending_key = "frames",
});

}  // namespace
}  // namespace edgepipe
