#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"
#include "tests/support/events.hpp"

namespace edgepipe::test {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;
using Painter = std::function<void(cv::Mat& picture, int frame)>;

/// 25 frames a second of 320x240. A square of 32 pixels may cross it from frame 20 to frame 49.
class MotionStage : public OnBackend {
 protected:
  static void draw_square(cv::Mat& picture, int frame) {
    if (frame >= 20 && frame < 50) picture(cv::Rect(40 + 4 * (frame - 20), 48, 32, 32)) = 210;
  }

  /// Shelves of flat grays, with a grain.
  static cv::Mat room() {
    cv::Mat picture;
    cv::resize(noise({16, 8}) / 2 + 30, picture, {320, 240}, 0, 0, cv::INTER_NEAREST);
    return picture + noise({320, 240}, 2) / 16;
  }

  static double ramp(int frame, int frames) {
    return std::clamp((frame - 29.0) / frames, 0.0, 1.0);
  }

  std::vector<Result> events(const std::vector<Painter>& painters,
                             const std::string& keys = "") const {
    const cv::Mat background = room();
    std::vector<Image> clip;
    for (int frame = 0; frame < 85; ++frame) {
      cv::Mat picture = background.clone();
      for (const Painter& paint : painters) paint(picture, frame);
      clip.push_back(image_of(picture));
    }
    const Graph graph = graph_of("stages: [{type: motion, " + keys + "}]");
    const std::unique_ptr<HostStage> detector = graph.stages[0].type->make_host_stage({});
    detector->set_keys(graph.stages[0].arguments);
    std::vector<Result> turns;
    for (const Outcome& outcome : backend.process_all(graph, clip)) {
      for (const Result& result : detector->process(outcome.results.at(0))) {
        if (result.event() != nullptr) turns.push_back(result);
      }
    }
    return turns;
  }

  static void expect_the_square(const std::vector<Result>& turns) {
    ASSERT_EQ(turns.size(), 2);
    EXPECT_EQ(turns[0].time.index, 20);
    EXPECT_NEAR(turns[1].time.index, 49, 1);
    const Object object = turns[1].event()->object.value_or(Object{});
    const Bounds& bounds = object.bounds;
    EXPECT_NEAR(object.score, 32.0 * 32 / (320 * 240), 0.004);
    EXPECT_NEAR(bounds.left * 320, 40, 4);
    EXPECT_NEAR(bounds.right * 320, 40 + 4 * 29 + 32, 4);
    EXPECT_NEAR(bounds.top * 240, 48, 4);
    EXPECT_NEAR(bounds.bottom * 240, 80, 4);
  }
};

TEST_P(MotionStage, FindsWhenAndWhereASquareMoves) {
  expect_the_square(events({draw_square}));
  EXPECT_THAT(events({}), IsEmpty());
}

TEST_P(MotionStage, FindsALitThingInTheDark) {
  expect_the_square(events({[](cv::Mat& picture, int /*frame*/) { picture = 0; }, draw_square}));
}

TEST_P(MotionStage, IgnoresAStepOrRampOfBrightnessButNotASquareDuringIt) {
  for (const int levels : {40, -40}) {
    for (const int frames : {1, 5}) {
      SCOPED_TRACE(testing::Message() << levels << " levels in " << frames << " frames");
      const Painter light = [=](cv::Mat& picture, int frame) {
        picture += levels * ramp(frame, frames);
      };
      EXPECT_THAT(events({light}, "min_duration: 0s"), IsEmpty());
      expect_the_square(events({draw_square, light}));
    }
  }
}

TEST_P(MotionStage, IgnoresExposureEvenWhereThatClips) {
  for (const double gain : {0.3, 2.2}) {
    const Painter exposure = [=](cv::Mat& picture, int frame) {
      picture *= 1 + (gain - 1) * (ramp(frame, 20) - ramp(frame - 25, 20));
    };
    EXPECT_THAT(events({exposure}), IsEmpty()) << gain;
  }
}

TEST_P(MotionStage, IgnoresLampsAndTheEndOfDarkness) {
  const Painter sharp_lamp = [](cv::Mat& picture, int frame) {
    picture(cv::Rect(30, 30, 110, 150)) += 60 * ramp(frame, 2);
  };
  const Painter warming_lamp = [](cv::Mat& picture, int frame) {
    for (int x = 0; x < 200; ++x) picture.col(x) *= 1 + 0.6 * ramp(frame, 25) * (200 - x) / 200;
  };
  const Painter switched_on = [](cv::Mat& picture, int frame) {
    picture *= frame < 30 ? 0 : 1.5 - 0.5 * ramp(frame, 25);
  };
  for (const Painter& light : {sharp_lamp, warming_lamp, switched_on})
    EXPECT_THAT(events({light}), IsEmpty());
}

TEST_P(MotionStage, IgnoresNoiseButNotASquareInIt) {
  const Painter sensor = [](cv::Mat& picture, int frame) {
    cv::Mat grain(picture.size(), CV_16S);
    cv::RNG(frame + 1).fill(grain, cv::RNG::NORMAL, 0, 20);
    cv::add(picture, grain, picture, {}, CV_8U);
  };
  EXPECT_THAT(events({sensor}, "sensitivity: 1, min_duration: 0s"), IsEmpty());
  expect_the_square(events({draw_square, sensor}));
}

TEST_P(MotionStage, AThingThatStaysEndsItsEvent) {
  const auto turns =
      events({[](cv::Mat& picture, int frame) { draw_square(picture, std::min(frame, 45)); }});
  ASSERT_EQ(turns.size(), 2);
  EXPECT_NEAR(turns[1].time.index, 47, 3);
}

TEST_P(MotionStage, HeedsZonesAreaDurationAndSensitivity) {
  const std::string top = "[[[0, 0], [1, 0], [1, 0.5], [0, 0.5]]]";
  expect_the_square(events({draw_square}, "zones: " + top + ", min_area: 0.01, min_duration: 1s"));
  for (const std::string& keys :
       std::vector<std::string>{"ignore: " + top, "zones: [[[0, 0.5], [1, 0.5], [1, 1]]]",
                                "min_area: 0.02", "min_duration: 1.3s"})
    EXPECT_THAT(events({draw_square}, keys), IsEmpty()) << keys;

  EXPECT_THAT([&] { events({}, "zones: " + top + ", min_area: 0.6"); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("only 0.5 of the picture")));

  const Painter faint = [](cv::Mat& picture, int frame) {
    picture = 202;
    draw_square(picture, frame);
  };
  EXPECT_THAT(events({faint}), IsEmpty());
  expect_the_square(events({faint}, "sensitivity: 0.9"));
}

RUN_ON_EVERY_BACKEND(MotionStage);

TEST(EventDetectors, JoinSightingsAcrossTheCooldownAndNoFurther) {
  const auto turns_of = [](std::string_view seen) {
    const std::unique_ptr<HostStage> detector = event_detector(200ms, 500ms);
    std::string turns(seen.size(), ' ');
    const auto note = [&](const std::vector<Result>& results) {
      for (const Result& result : results) {
        if (const Event* event = result.event())
          turns[result.time.index] = event->kind == Event::Kind::start ? '[' : ']';
      }
    };
    for (int i = 0; i < std::ssize(seen); ++i)
      note(detector->process(objects_at(i, seen[i] == 'x')));
    note(detector->flush());
    return turns;
  };
  EXPECT_EQ(turns_of("xx...xxx....x.....x.xx"), "     [      ]     [  ]");
}

}  // namespace
}  // namespace edgepipe::test
