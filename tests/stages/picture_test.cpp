// The stages that smooth, sharpen, trace or recolour a picture, against OpenCV.

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

using enum PixelFormat;

class Pictures : public OnBackend {
 protected:
  static std::vector<cv::Mat> grays() {
    const cv::Mat natural = scene(make_format(gray, 320, 243)).planes[0];
    cv::Mat soft;
    cv::GaussianBlur(noise({275, 70}), soft, {5, 5}, 0);
    return {natural,       natural({0, 0, 64, 48}).clone(), soft, noise({97, 33}),
            noise({2, 3}), cv::Mat(9, 9, CV_8U, 200)};
  }

  /// `reference` takes a matrix, and one to write to.
  template <typename Reference>
  void expect_on_grays(const std::string& stage, const Reference& reference, double tolerance = 0) {
    for (const cv::Mat& picture : grays()) {
      cv::Mat expected;
      reference(picture, expected);
      EXPECT_LE(max_difference(backend.apply(stage, picture), expected), tolerance)
          << stage << " on " << picture.size();
    }
  }

  template <typename Reference>
  void expect_on_every_plane(const std::string& stage, const Reference& reference) {
    expect_on_grays(stage, reference);
    for (const PixelFormat pixels : {nv12, rgba}) {
      Image expected = noise(make_format(pixels, 75, 41));
      const Image actual = backend.apply(stage, expected);
      for (cv::Mat& plane : expected.planes) reference(plane.clone(), plane);
      EXPECT_EQ(max_difference(actual, expected), 0) << stage;
    }
  }

  cv::Mat as_rgb(const std::string& stage, const cv::Mat& rgb) const {
    cv::Mat result;
    cv::cvtColor(backend.apply(stage + ", {type: convert, format: rgba}", rgb), result,
                 cv::COLOR_RGBA2RGB);
    return result;
  }
};

TEST_P(Pictures, BoxEqualsOpenCv) {
  for (const int size : {1, 3, 7, 15, 17, 31}) {
    expect_on_every_plane(
        fmt::format("{{type: box, size: {}}}", size),
        [&](const cv::Mat& in, cv::Mat& out) { cv::blur(in, out, {size, size}); });
  }
}

TEST_P(Pictures, MedianEqualsOpenCv) {
  for (const int size : {3, 5}) {
    expect_on_every_plane(fmt::format("{{type: median, size: {}}}", size),
                          [&](const cv::Mat& in, cv::Mat& out) { cv::medianBlur(in, out, size); });
  }
}

TEST_P(Pictures, BilateralIsWithinOneOfOpenCv) {
  struct Case {
    int size;
    double color, space;
  };
  for (const auto& [size, color, space] :
       std::vector<Case>{{3, 10.0, 1.0}, {5, 25.0, 3.0}, {15, 80.0, 4.0}}) {
    const std::string stage = fmt::format(
        "{{type: bilateral, size: {}, sigma_color: {}, sigma_space: {}}}", size, color, space);
    const auto reference = [=](const cv::Mat& in, cv::Mat& out) {
      cv::bilateralFilter(in, out, size, color, space);
    };
    expect_on_grays(stage, reference, 1);
    const cv::Mat rgb = scene(make_format(PixelFormat::rgb, 60, 40)).planes[0];
    cv::Mat expected;
    reference(rgb, expected);
    EXPECT_LE(max_difference(as_rgb(stage, rgb), expected), 1) << stage;
  }
}

TEST_P(Pictures, SharpenIsAnUnsharpMask) {
  expect_on_grays(
      "{type: sharpen, amount: 1.5, sigma: 2, threshold: 6}",
      [](const cv::Mat& in, cv::Mat& out) {
        cv::Mat blurred;
        cv::GaussianBlur(in, blurred, {}, 2);
        cv::addWeighted(in, 2.5, blurred, -1.5, 0, out);
        cv::absdiff(in, blurred, blurred);
        in.copyTo(out, blurred < 6);
      },
      1);
}

TEST_P(Pictures, SharpenAndClaheKeepToTheRangeAndLeaveChroma) {
  const Image input = noise(make_format(nv12, 64, 48));
  for (const char* stage : {"{type: sharpen}", "{type: clahe}"}) {
    const Image result = backend.apply(stage, input);
    EXPECT_TRUE(cv::checkRange(result.planes[0], true, nullptr, 16, 236)) << stage;
    EXPECT_EQ(max_difference(result.planes[1], input.planes[1]), 0) << stage;
  }
}

TEST_P(Pictures, MorphologyEqualsOpenCv) {
  const std::array operations{"erode", "dilate", "open", "close", "gradient", "tophat", "blackhat"};
  const std::array shapes{"rect", "cross", "ellipse"};
  for (int i = 0; i < 21; ++i) {
    const int size = std::array{3, 5, 9, 15}[i % 4];
    const int iterations = 1 + i % 5 / 4;
    expect_on_grays(
        fmt::format("{{type: morphology, operation: {}, shape: {}, size: {}, iterations: {}}}",
                    operations[i % 7], shapes[i % 3], size, iterations),
        [&](const cv::Mat& in, cv::Mat& out) {
          cv::morphologyEx(in, out, i % 7, cv::getStructuringElement(i % 3, {size, size}), {-1, -1},
                           iterations);
        });
  }
}

TEST_P(Pictures, RepeatedRectanglesEqualOpenCvsPasses) {
  for (const auto& [size, iterations] : {std::pair{1, 3}, {3, 4}, {3, 16}, {7, 3}, {15, 2}}) {
    const cv::Mat element = cv::Mat::ones(size, size, CV_8U);
    const int passes = iterations;
    expect_on_grays(fmt::format("{{type: morphology, operation: erode, size: {}, iterations: {}}}",
                                size, iterations),
                    [&](const cv::Mat& in, cv::Mat& out) {
                      out = in.clone();
                      for (int i = 0; i < passes; ++i) cv::erode(out.clone(), out, element);
                    });
  }
}

TEST_P(Pictures, CannyEqualsOpenCv) {
  struct Case {
    double low, high;
    int size;
    bool l2;
  };
  for (const auto& [low, high, size, l2] : std::vector<Case>{{50.0, 150.0, 3, false},
                                                             {90.5, 20.0, 3, true},
                                                             {0.0, 420.0, 3, false},
                                                             {100.0, 1400.0, 5, false},
                                                             {300.0, 900.0, 5, true}}) {
    expect_on_grays(
        fmt::format("{{type: canny, low: {}, high: {}, size: {}, l2_gradient: {}}}", low, high,
                    size, l2),
        [=](const cv::Mat& in, cv::Mat& out) { cv::Canny(in, out, low, high, size, l2); });
  }
}

TEST_P(Pictures, CannyFollowsAFaintSpiralFromOneStrongSpot) {
  cv::Mat spiral = cv::Mat::zeros(400, 400, CV_8U);
  cv::Point at(200, 200);
  for (int leg = 1; leg < 46; ++leg) {
    const cv::Point next =
        at + std::array<cv::Point, 4>{{{8, 0}, {0, 8}, {-8, 0}, {0, -8}}}[leg % 4] * leg;
    cv::line(spiral, std::exchange(at, next), next, 20, 5);
  }
  const std::string stage = "{type: canny, low: 30, high: 150}";
  EXPECT_EQ(cv::countNonZero(backend.apply(stage, spiral)), 0);

  spiral({190, 190, 20, 20}) *= 2;
  cv::Mat expected;
  cv::Canny(spiral, expected, 30, 150);
  ASSERT_GT(cv::countNonZero(expected), 10'000);
  EXPECT_EQ(max_difference(backend.apply(stage, spiral), expected), 0);
}

TEST_P(Pictures, ClaheEqualsOpenCvWhetherOrNotTheGridDivides) {
#ifdef __x86_64__
  constexpr int kTolerance = 0;
#else
  constexpr int kTolerance = 1;  // There OpenCV fuses its multiply-adds.
#endif
  struct Case {
    double limit;
    int columns, rows;
  };
  for (const auto& [limit, columns, rows] :
       std::vector<Case>{{2.0, 8, 8}, {5.0, 8, 8}, {0.0, 3, 5}, {40.0, 1, 1}}) {
    expect_on_grays(
        fmt::format("{{type: clahe, clip_limit: {}, tiles: {}, tile_rows: {}}}", limit, columns,
                    rows),
        [=](const cv::Mat& in, cv::Mat& out) {
          cv::createCLAHE(limit, {columns, rows})->apply(in, out);
        },
        kTolerance);
  }
}

TEST_P(Pictures, SmoothingFadesFromOneCorrectionToTheNext) {
  // Their top halves are equal, but are corrected differently.
  const cv::Mat first = noise({64, 64}) / 2 + 64;
  const cv::Mat second = first.clone();
  second.rowRange(32, 64) /= 4;
  for (const char* type : {"equalize", "clahe, tiles: 1, clip_limit: 0"}) {
    const std::string plain = fmt::format("{{type: {}}}", type);
    const cv::Mat before = backend.apply(plain, first).rowRange(0, 32);
    const cv::Mat after = backend.apply(plain, second).rowRange(0, 32);
    ASSERT_GT(max_difference(before, after), 50);
    const auto outcomes = backend.process_all(
        graph_of(fmt::format("stages: [{{type: {}, smoothing: 0.75}}]", type)),
        {image_of(first), image_of(second), image_of(second), image_of(second)});
    for (int frame = 0; frame < 4; ++frame) {
      cv::Mat expected;
      cv::addWeighted(before, std::pow(0.75, frame), after, 1 - std::pow(0.75, frame), 0, expected);
      EXPECT_LE(
          max_difference(outcomes[frame].images.at("output").planes[0].rowRange(0, 32), expected),
          1)
          << type << frame;
    }
  }
}

TEST_P(Pictures, SaturationScalesChromaAboutGray) {
  const Image input = noise(make_format(nv12, 40, 30));
  for (const double saturation : {0.0, 0.5, 1.8}) {
    cv::Mat expected;
    input.planes[1].convertTo(expected, CV_8U, saturation, 128 * (1 - saturation));
    expected = cv::min(cv::max(expected.reshape(1), 16), 240);
    EXPECT_LE(max_difference(
                  backend.apply(fmt::format("{{type: levels, saturation: {}}}", saturation), input)
                      .planes[1],
                  expected.reshape(2)),
              1);
  }
}

TEST_P(Pictures, WhiteBalanceMultipliesEachChannel) {
  const cv::Mat rgb = noise({50, 30, 3});
  // Ties go to even, which cv::multiply does not keep to on arm64.
  cv::Mat_<cv::Vec3b> expected = rgb.clone();
  for (cv::Vec3b& pixel : expected) {
    pixel[0] = cv::saturate_cast<std::uint8_t>(std::nearbyint(pixel[0] * 0.75));
    pixel[2] = cv::saturate_cast<std::uint8_t>(std::nearbyint(pixel[2] * 1.5));
  }
  EXPECT_EQ(max_difference(as_rgb("{type: white_balance, red: 0.75, blue: 1.5}", rgb), expected),
            0);
}

TEST_P(Pictures, GrayWorldRemovesACast) {
  cv::Mat tinted;
  cv::multiply(scene(make_format(rgb, 300, 200)).planes[0], cv::Scalar(0.8, 0.6, 0.4), tinted);
  const cv::Scalar means = cv::mean(tinted);
  const double gray = (means[0] + means[1] + means[2]) / 3;
  cv::Mat expected;
  cv::multiply(tinted, cv::Scalar(gray / means[0], gray / means[1], gray / means[2]), expected);
  EXPECT_LE(max_difference(as_rgb("{type: white_balance}", tinted), expected), 1);

  const cv::Scalar of_video =
      cv::mean(as_rgb("{type: convert, format: nv12}, {type: white_balance}", tinted));
  for (int channel = 0; channel < 3; ++channel) EXPECT_NEAR(of_video[channel], gray, 1);
}

TEST_P(Pictures, GradingVideoEqualsGradingItsRgb) {
  const Image input = scene(make_format(nv12, 70, 34));
  const std::string stage = "{type: white_balance, red: 1.3, green: 0.9}";
  const Image by_way_of_rgb =
      backend.apply("{type: convert, format: rgba}, " + stage +
                        ", {type: convert, format: nv12, matrix: bt709, range: limited}",
                    input);
  EXPECT_EQ(max_difference(backend.apply(stage, input), by_way_of_rgb), 0);
}

RUN_ON_EVERY_BACKEND(Pictures);

}  // namespace
}  // namespace edgepipe::test
