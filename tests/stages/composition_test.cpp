// privacy, mask, blend, mosaic and text, on pictures of one source.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

using enum PixelFormat;

constexpr const char* kPolygons =
    "[[[0.1, 0.05], [0.93, 0.31], [0.42, 0.5], [0.3, 1]], [[0.8, 0.7], [0.803, 0.7], [0.9, 0.99]]]";

/// The pixels whose centres are within `margin` of those polygons, by OpenCV.
cv::Mat near_polygons(cv::Size size, double margin) {
  cv::Mat_<std::uint8_t> mask(size, 0);
  for (std::vector<cv::Point2f> polygon :
       std::vector<std::vector<cv::Point2f>>{{{0.1, 0.05}, {0.93, 0.31}, {0.42, 0.5}, {0.3, 1}},
                                             {{0.8, 0.7}, {0.803, 0.7}, {0.9, 0.99}}}) {
    for (cv::Point2f& point : polygon)
      point = cv::Point2d(1.0 * point.x * size.width - 0.5, 1.0 * point.y * size.height - 0.5);
    mask.forEach([&](std::uint8_t& sample, const int* at) {
      if (cv::pointPolygonTest(polygon, cv::Point(at[1], at[0]), true) > -margin) sample = 255;
    });
  }
  return mask;
}

class Composition : public OnBackend {};

TEST_P(Composition, AMaskCoversAllThatItsPolygonsTouchAndLittleMore) {
  const cv::Mat white(91, 157, CV_8U, 255);
  const cv::Mat result =
      backend.apply(fmt::format("{{type: mask, polygons: {}}}", kPolygons), white);
  EXPECT_EQ(cv::countNonZero(result & near_polygons(white.size(), 0.49)), 0);
  EXPECT_EQ(cv::countNonZero(~result & ~near_polygons(white.size(), 2.2)), 0);

  cv::Mat expected(40, 80, CV_8U, 255);
  const cv::Mat boxed = backend.apply(
      "{type: mask, polygons: [[[0.1, 0.25], [0.3, 0.25], [0.3, 1], [0.1, 1]]]}", expected);
  expected({8, 10, 16, 30}) = 0;
  EXPECT_EQ(max_difference(boxed, expected), 0);
}

TEST_P(Composition, PixelationShowsTheMeanOfEachBlock) {
  const cv::Mat picture = noise({96, 64});
  cv::Mat expected;
  cv::resize(picture, expected, {12, 8}, 0, 0, cv::INTER_AREA);
  cv::resize(expected, expected, picture.size(), 0, 0, cv::INTER_NEAREST);
  picture.colRange(48, 96).copyTo(expected.colRange(48, 96));
  EXPECT_LE(max_difference(backend.apply("{type: mask, method: pixelate, block: 8, polygons: [[[0, "
                                         "0], [0.5, 0], [0.5, 1], [0, 1]]]}",
                                         picture),
                           expected),
            1);
}

TEST_P(Composition, NothingDependsOnWhatPrivacyHides) {
  const Graph graph = graph_of(fmt::format("sources: {{cam: {{privacy: {}}}}}\n", kPolygons) +
                                   "stages: [{type: histogram}, {type: gaussian, size: 15}, {type: "
                                   "clahe}, {type: white_balance}]",
                               {{"test://"}, {"null://", "cam=null://", "histogram=a.jsonl"}, {}});
  for (std::size_t i = 0; i < kNames<PixelFormat>.size(); ++i) {
    const VideoFormat format = make_format(static_cast<PixelFormat>(i), 122, 67);
    // Their bytes do not belong to whole pixels.
    if (name_of(format.pixels).starts_with("packed")) continue;
    const Image first = noise(format, 1);
    Image second = noise(format, 1);
    for (std::size_t plane = 0; plane < first.planes.size(); ++plane) {
      // A sample that several pixels share is changed if any of them is hidden.
      cv::Mat hidden;
      cv::copyMakeBorder(near_polygons({122, 67}, 0.49), hidden, 0,
                         first.planes[plane].rows == 67 ? 0 : 1, 0, 0, cv::BORDER_CONSTANT);
      cv::resize(hidden, hidden, first.planes[plane].size(), 0, 0, cv::INTER_AREA);
      noise(format, 2).planes[plane].copyTo(second.planes[plane], hidden);
    }
    ASSERT_GT(max_difference(first, second), 100);
    const Outcome one = backend.process(graph, first);
    const Outcome other = backend.process(graph, second);
    EXPECT_EQ(one.records, other.records) << describe(format);
    for (const char* name : {"output", "cam"})
      EXPECT_EQ(max_difference(one.images.at(name), other.images.at(name)), 0) << describe(format);
  }
}

TEST_P(Composition, BlendIsWithinOneOfOpenCv) {
  const cv::Mat picture = noise({70, 30});
  cv::Mat mirrored;
  cv::flip(picture, mirrored, 1);
  for (const auto& [mode, first] : {std::pair{"mix", 0.7}, {"add", 1.0}}) {
    cv::Mat expected;
    cv::addWeighted(picture, first, mirrored, 0.3, 0, expected);
    EXPECT_LE(
        max_difference(
            backend.apply(
                fmt::format(
                    "{{type: flip}}, {{type: blend, input: [input, flip], opacity: 0.3, mode: {}}}",
                    mode),
                picture),
            expected),
        1);
  }
}

TEST_P(Composition, AddingBlackChangesNoVideo) {
  Image input = scene(make_format(nv12, 64, 32));
  input.planes[0] = input.planes[0] / 2 + 20;
  EXPECT_EQ(max_difference(backend.apply("{type: threshold, value: 255}, {type: blend, input: "
                                         "[input, threshold], mode: add, opacity: 1}",
                                         input),
                           input),
            0);
}

TEST_P(Composition, BlendHeedsAlpha) {
  Image input = noise(make_format(rgba, 40, 20));
  input.format.has_alpha = true;
  cv::Mat over;
  cv::flip(input.planes[0], over, 1);
  cv::Mat share;
  cv::extractChannel(over, share, 3);
  share.convertTo(share, CV_32F, 1.0 / 255);
  cv::Mat expected;
  cv::blendLinear(over, input.planes[0], share, 1 - share, expected);
  cv::mixChannels(input.planes[0], expected, {3, 3});
  EXPECT_LE(
      max_difference(
          backend.apply("{type: flip}, {type: blend, input: [input, flip], opacity: 1}", input)
              .planes[0],
          expected),
      1);
}

TEST_P(Composition, AMosaicPutsEachPictureInItsTile) {
  Image input = scene(make_format(nv12, 96, 64));
  input.format.matrix = ColorMatrix::bt601;
  const Image result = backend.apply(
      "{type: flip}, {type: mosaic, input: [input, flip, input], width: 160, height: 64}", input);
  for (int plane = 0; plane < 2; ++plane) {
    const int step = plane + 1;
    cv::Mat expected(64 / step, 160 / step, input.planes[plane].type(),
                     cv::Scalar::all(plane == 0 ? 16 : 128));
    const auto tile = [&](int x, int y) {
      return expected({x / step, y / step, 48 / step, 32 / step});
    };
    cv::resize(input.planes[plane], tile(16, 0), tile(16, 0).size(), 0, 0, cv::INTER_LINEAR_EXACT);
    cv::flip(tile(16, 0), tile(96, 0), 1);
    tile(16, 0).copyTo(tile(16, 32));
    EXPECT_LE(max_difference(result.planes[plane], expected), plane);
  }
}

TEST_P(Composition, AMosaicsBackgroundShowsWhereverNoTileIs) {
  const cv::Mat white(8, 8, CV_8U, 255);
  // In both, the tiles' areas add up to the canvas's.
  for (const auto& [second_x, bare_columns] : {std::pair{0.5, 0}, {0.25, 8}}) {
    const std::string stage = fmt::format(
        "{{type: mosaic, input: [input, input], width: 32, height: 8, fit: stretch,"
        " tiles: [[0, 0, 0.5, 1], [{}, 0, 0.5, 1]]}}",
        second_x);
    cv::Mat expected(8, 32, CV_8U, 16);
    expected.colRange(0, 32 - bare_columns) = 235;
    EXPECT_EQ(max_difference(backend.apply(stage, image_of(white)).planes[0], expected), 0);
  }
}

// test_edits.py compares the glyphs themselves with Pillow's.
TEST_P(Composition, TextIsLetteringOnAStrip) {
  const cv::Mat result =
      backend.apply("{type: text, label: H, size: 0.2}", cv::Mat(200, 300, CV_8U, 100));
  // In DejaVu Sans, an H is 0.752 of the size wide with its margins, and 0.729 high.
  EXPECT_EQ(cv::boundingRect(result != 100), cv::Rect(12, 12, 42, 40));
  EXPECT_EQ(result.at<uchar>(13, 13), 40);
  EXPECT_EQ(cv::boundingRect(result > 200).height, 21);
}

TEST_P(Composition, TheClockLooksLikeALabelOfTheSameTime) {
  const Image input = scene(make_format(nv12, 320, 120));
  const auto outcomes = backend.process_all(
      graph_of("stages: [{type: text, clock: video, size: 0.2}]"), std::vector(30, input));
  for (const auto& [frame, time] : {std::pair{0, "00.000"}, {19, "00.760"}, {29, "01.160"}}) {
    const Image expected =
        backend.apply(fmt::format("{{type: text, label: '00:00:{}', size: 0.2}}", time), input);
    EXPECT_EQ(max_difference(outcomes[frame].images.at("output"), expected), 0) << time;
  }
}

RUN_ON_EVERY_BACKEND(Composition);

TEST(StageArguments, AreRefusedWithTheirCause) {
  for (const auto& [stage, message] : std::vector<std::pair<std::string, std::string>>{
           {"mask, polygons: [[0, 0], [1, 0], [1, 1]]", "lack brackets of their own"},
           {"mask, polygons: [[[0, 0], [640, 0], [1, 1]]]",
            "in fractions of the picture, but 640 is not from 0 to 1"},
           {"mask, polygons: [[[0, 0], [1, 1]]]", "but there are 2"},
           {"mask, polygons: [[[0, 0], [0.5, 0.5], [1, 1]]]",
            "polygon 1 of 'polygons' covers nothing"},
           {"mask, polygons: [], color: teal", "\"#rrggbb\" in quotes"},
           {"warp", "warp needs either points"},
           {"warp, from: [[0, 0], [0.5, 0], [1, 0], [0, 1]]",
            "three points of 'from' lie on one line"},
           {"warp, to: [[0, 0], [1, 0], [0, 1], [1, 1]]", "must go round a convex shape"},
           {"warp, matrix: [[1, 2, 0], [2, 4, 0]]", "it has no inverse"},
           {"blend", "needs an 'input'"},
           {"blend, input: [input]", "a list of 2 names"},
           {"blend, input: [input, blend]", "the stages form a cycle"},
           {"text, label: a, font: Nonesuch", "no font 'Nonesuch'"},
           {"resize, width: 9, fit: letterbox", "needs both a width and a height"},
           {"white_balance, method: gray_world, red: 2", "a gain is for method: manual"},
           {"lut, file: none.cube", "cannot read 'folder/none.cube'"}}) {
    EXPECT_THAT([text = "stages: [{type: " + stage + "}]"] { graph_of(text); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(message)))
        << stage;
  }
}

}  // namespace
}  // namespace edgepipe::test
