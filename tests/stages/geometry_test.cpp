// crop, flip, rotate, warp, and the fitting of resize.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "kernels/geometry/remap.hpp"
#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

using enum PixelFormat;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Where a position that is a 32nd of a pixel off changes a sample by 1 at most.
cv::Mat smooth_picture(int width, int height, int channels = 1) {
  cv::Mat picture;
  cv::resize(noise({width / 16, height / 16, channels}), picture, {width, height}, 0, 0,
             cv::INTER_CUBIC);
  return picture;
}

double share_differing(const cv::Mat& first, const cv::Mat& second, int by_more_than) {
  cv::Mat difference;
  cv::absdiff(first, second, difference);
  return cv::mean(difference.reshape(1) > by_more_than)[0] / 255;
}

class Geometry : public OnBackend {
 protected:
  template <typename Reference>
  void expect_on_every_plane(const std::string& stage, const Reference& reference) {
    for (const VideoFormat& format :
         {make_format(gray, 37, 21), make_format(nv12, 70, 42), make_format(rgba, 19, 33)}) {
      const Image input = noise(format);
      const Image actual = backend.apply(stage, input);
      for (std::size_t i = 0; i < input.planes.size(); ++i) {
        cv::Mat expected;
        reference(input.planes[i], expected);
        EXPECT_EQ(max_difference(actual.planes[i], expected), 0) << stage << describe(format);
      }
    }
  }
};

TEST_P(Geometry, FlipsAndQuarterTurnsEqualOpenCvs) {
  struct Case {
    const char* value;
    int code;
  };
  for (const auto& [direction, code] :
       std::vector<Case>{{"horizontal", 1}, {"vertical", 0}, {"both", -1}}) {
    expect_on_every_plane(fmt::format("{{type: flip, direction: {}}}", direction),
                          [=](const cv::Mat& in, cv::Mat& out) { cv::flip(in, out, code); });
  }
  for (const auto& [angle, code] : std::vector<Case>{{"90", cv::ROTATE_90_CLOCKWISE},
                                                     {"180", cv::ROTATE_180},
                                                     {"-90", cv::ROTATE_90_COUNTERCLOCKWISE}}) {
    expect_on_every_plane(fmt::format("{{type: rotate, angle: {}}}", angle),
                          [=](const cv::Mat& in, cv::Mat& out) { cv::rotate(in, out, code); });
  }
}

TEST_P(Geometry, AQuarterTurnTurnsThePixelsShapeToo) {
  Image input = noise(make_format(nv12, 8, 6));
  input.format.pixel_aspect = {4, 3};
  EXPECT_EQ(backend.apply("{type: rotate, angle: 90}", input).format.pixel_aspect,
            (Fraction{3, 4}));
}

TEST_P(Geometry, CropTakesTheRectangleOrTheMiddle) {
  expect_on_every_plane(
      "{type: crop, x: 4, y: 2, width: 12, height: 10}", [](const cv::Mat& in, cv::Mat& out) {
        out = in(in.channels() == 2 ? cv::Rect(2, 1, 6, 5) : cv::Rect(4, 2, 12, 10));
      });
  const cv::Mat picture = noise({40, 30});
  EXPECT_EQ(max_difference(backend.apply("{type: crop, width: 20, y: 7}", picture),
                           picture({10, 7, 20, 23})),
            0);
  EXPECT_THAT([&] { backend.apply("{type: crop, x: 30, width: 11}", picture); },
              ThrowsMessage<UsageError>(HasSubstr(
                  "pipeline.yaml:1: the crop would end at x = 41, but the picture's width is 40")));
}

TEST_P(Geometry, AnOddCropIsPaddedForVideo) {
  const Graph graph = graph_of("stages: [{type: crop, x: 0, y: 0, width: 641, height: 481}]",
                               {{"test://"}, {"a.mp4"}, {}});
  EXPECT_THAT(plan_of(graph, make_format(nv12, 1280, 720), backend.mode).caveats,
              testing::ElementsAre(HasSubstr("'a.mp4' is padded from 641x481 to 642x482")));

  const Image picture = noise(make_format(nv12, 1280, 720));
  cv::Mat expected;
  cv::copyMakeBorder(picture.planes[0]({0, 0, 641, 481}), expected, 0, 1, 0, 1,
                     cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  EXPECT_EQ(
      max_difference(backend.process_all(graph, {picture}).at(0).images.at("output").planes[0],
                     expected),
      0);
}

TEST_P(Geometry, WarpAndRotateAgreeWithOpenCv) {
  const cv::Mat picture = smooth_picture(320, 240);
  cv::Mat expected;
  const auto expect_near = [&](const std::string& stage) {
    // Only the border is steep.
    const cv::Mat actual = backend.apply(stage, picture);
    EXPECT_LT(share_differing(actual, expected, 1), 0.002) << stage;
    EXPECT_LE(max_difference(actual, expected), 9) << stage;
  };
  cv::warpPerspective(picture, expected, cv::Matx33d(0.9, 0.1, 12, -0.05, 1.1, -7, 3e-4, 5e-4, 1),
                      {300, 200}, cv::INTER_LINEAR, cv::BORDER_CONSTANT, 128);
  expect_near(
      "{type: warp, matrix: [[0.9, 0.1, 12], [-0.05, 1.1, -7], [3e-4, 5e-4, 1]], width: 300, "
      "height: 200, color: gray}");
  expect_near(
      "{type: warp, matrix: [[-9, -1, -120], [0.5, -11, 70], [-3e-3, -5e-3, -10]], width: 300, "
      "height: 200, color: gray}");

  const std::vector<cv::Point2f> from{{79.5, 59.5}, {239.5, 29.5}, {319.5, 239.5}, {-0.5, 179.5}};
  const std::vector<cv::Point2f> to{{-0.5, -0.5}, {319.5, -0.5}, {319.5, 239.5}, {-0.5, 239.5}};
  cv::warpPerspective(picture, expected, cv::getPerspectiveTransform(from, to), picture.size());
  expect_near("{type: warp, from: [[0.25, 0.25], [0.75, 0.125], [1, 1], [0, 0.75]]}");

  cv::warpAffine(picture, expected, cv::getRotationMatrix2D({159.5, 119.5}, -20, 1),
                 picture.size());
  expect_near("{type: rotate, angle: 20}");
}

TEST_P(Geometry, ChromaMovesWithLuma) {
  const cv::Mat rgb = smooth_picture(320, 240, 3) / 2 + cv::Scalar::all(60);
  for (const std::string stage :
       {"{type: rotate, angle: 170}", "{type: undistort, field_of_view: 140}"}) {
    const cv::Rect inside(80, 60, 160, 120);
    const cv::Mat expected =
        backend.apply(stage + ", {type: convert, format: nv12}", image_of(rgb)).planes[1];
    const cv::Mat actual =
        backend.apply("{type: convert, format: nv12}, " + stage, image_of(rgb)).planes[1];
    EXPECT_LE(max_difference(actual({inside.tl() / 2, inside.size() / 2}),
                             expected({inside.tl() / 2, inside.size() / 2})),
              2)
        << stage;
  }
}

TEST_P(Geometry, BeyondTheHorizonIsTheBorder) {
  const cv::Mat white(100, 100, CV_8U, 255);
  // The inverse's third coordinate is 0 on row 64. Below it OpenCV would show the picture mirrored.
  const cv::Mat result = backend.apply(
      "{type: warp, matrix: [[1, 0.78125, 0], [0, 1.25, -16], [0, 0.01953125, 0.75]], height: 300, "
      "color: gray}",
      white);
  EXPECT_EQ(result.at<std::uint8_t>(20, 50), 255);
  EXPECT_EQ(cv::countNonZero(result.rowRange(64, 300) != 128), 0);
  EXPECT_EQ(
      cv::countNonZero(backend.apply("{type: warp, matrix: [[1, 0, 1e9], [0, 1, -1e9]]}", white)),
      0);
}

TEST_P(Geometry, LetterboxAndCropKeepTheShapeAndSayHow) {
  const cv::Mat picture = noise({160, 80});
  cv::Mat expected;
  cv::resize(picture, expected, {64, 32}, 0, 0, cv::INTER_LINEAR_EXACT);
  cv::copyMakeBorder(expected, expected, 16, 16, 0, 0, cv::BORDER_CONSTANT, 114);
  const std::string boxed =
      "{type: resize, width: 64, height: 64, fit: letterbox, color: '#727272'}";
  EXPECT_EQ(max_difference(backend.apply(boxed, picture), expected), 0);
  const auto found = nlohmann::json::parse(
      backend
          .process(graph_of("stages: [" + boxed + "]", {{"test://"}, {"a.jsonl"}, {}}),
                   image_of(picture))
          .records.at("output"));
  EXPECT_EQ(found["scale_x"], 0.4);
  EXPECT_EQ(found["offset_y"], 16);

  cv::resize(picture({40, 0, 80, 80}), expected, {64, 64}, 0, 0, cv::INTER_LINEAR_EXACT);
  EXPECT_EQ(
      max_difference(backend.apply("{type: resize, width: 64, height: 64, fit: crop}", picture),
                     expected),
      0);
}

RUN_ON_EVERY_BACKEND(Geometry);

TEST(Remap, EqualsOpenCvsAndGivesTheBorderForWhatIsNoNumber) {
  const cv::Mat picture = noise({64, 48});
  // Linear, so that the mesh holds it exactly.
  const auto source_of = [](kernels::Point at) {
    if (at.x == 32 && at.y == 16) return kernels::Point{NAN, 0};
    if (at.x == 8 && at.y == 40) return kernels::Point{1e30, -HUGE_VAL};
    return kernels::Point{at.x * 1.125 + at.y / 32 - 3, at.y * 1.0625 - at.x / 16};
  };
  cv::Mat_<cv::Point2f> map(picture.size());
  map.forEach([](cv::Point2f& point, const int* at) {
    point = cv::Point2d(at[1] * 1.125 + at[0] / 32.0 - 3, at[0] * 1.0625 - at[1] / 16.0);
  });
  cv::Mat expected;
  cv::remap(picture, expected, map, {}, cv::INTER_LINEAR, cv::BORDER_CONSTANT, 77);
  expected({24, 8, 16, 16}) = 77;
  expected({0, 32, 16, 16}) = 77;

  const cv::Mat actual(picture.size(), CV_8U);
  const auto mesh = kernels::make_mesh(shape_of(picture), source_of);
  kernels::remap({}, {view_of(picture), view_of(actual)}, {{mesh.data(), {77}}, {}});
  EXPECT_EQ(max_difference(actual, expected), 0);
}

}  // namespace
}  // namespace edgepipe::test
