// gaussian, convolve, sobel and resize, against OpenCV.

#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"
#include "tests/support/kernel_text.hpp"

namespace edgepipe::test {
namespace {

using enum PixelFormat;

class Filters : public OnBackend {
 protected:
  /// Checks every plane of gray, nv12 and rgba pictures, from one pixel to several tiles.
  void expect_on_every_plane(const std::string& stage, double tolerance,
                             const std::function<void(const cv::Mat&, cv::Mat&)>& reference) {
    for (const VideoFormat& format : {make_format(gray, 1, 1), make_format(gray, 4, 3),
                                      make_format(nv12, 275, 71), make_format(rgba, 70, 9)}) {
      Image input = noise(format);
      input.format.range = ColorRange::full;
      const Image output = backend.apply(stage, input);
      for (std::size_t i = 0; i < input.planes.size(); ++i) {
        cv::Mat expected(output.planes[i].size(), output.planes[i].type());
        reference(input.planes[i], expected);
        EXPECT_LE(max_difference(output.planes[i], expected), tolerance)
            << stage << " on plane " << i << " of " << describe(format);
      }
    }
  }

  void expect_filter2d(const cv::Mat_<double>& taps, double divisor, double offset,
                       double tolerance) {
    const std::string stage =
        convolve_stage(taps, fmt::format("divisor: {}, offset: {}", divisor, offset));
    for (const cv::Mat& input : {noise({2, 3}), scene(make_format(gray, 275, 71)).planes[0]}) {
      cv::Mat expected;
      cv::filter2D(input, expected, -1, taps / divisor, {-1, -1}, offset);
      EXPECT_LE(max_difference(backend.apply(stage, input), expected), tolerance) << stage;
    }
  }

  const cv::Mat picture = scene(make_format(gray, 301, 77)).planes[0];
};

TEST_P(Filters, GaussianEqualsOpenCv) {
  for (const int size : {1, 3, 5, 7, 9, 11, 13, 15, 21, 31}) {
    for (const double sigma : {0.0, 0.7, 2.5}) {
      expect_on_every_plane(
          fmt::format("{{type: gaussian, size: {}, sigma: {}}}", size, sigma), 0,
          [&](const cv::Mat& in, cv::Mat& out) { cv::GaussianBlur(in, out, {size, size}, sigma); });
    }
  }
}

TEST_P(Filters, GaussianDerivesItsSizeFromSigma) {
  for (const double sigma : {0.1, 0.4, 1.0, 1.75, 5.0}) {
    expect_on_every_plane(
        fmt::format("{{type: gaussian, sigma: {}}}", sigma), 0,
        [&](const cv::Mat& in, cv::Mat& out) { cv::GaussianBlur(in, out, {}, sigma); });
  }
}

TEST_P(Filters, GaussianSpreadsADotIntoBinomialWeights) {
  cv::Mat dot = cv::Mat::zeros(7, 7, CV_8U);
  dot.at<std::uint8_t>(3, 3) = 255;
  const cv::Mat expected = (cv::Mat_<std::uint8_t>(5, 5) << 1, 4, 6, 4, 1, 4, 16, 24, 16, 4, 6, 24,
                            36, 24, 6, 4, 16, 24, 16, 4, 1, 4, 6, 4, 1);
  EXPECT_EQ(max_difference(backend.apply("{type: gaussian}", dot)({1, 1, 5, 5}), expected), 0);
}

TEST_P(Filters, ExtremeSigmaWorksOrIsRefusedAtValidation) {
  EXPECT_EQ(max_difference(backend.apply("{type: gaussian, sigma: 0.1}", picture), picture), 0);
  EXPECT_THROW(graph_of("stages: [{type: gaussian, sigma: 50}]"), UsageError);
  expect_on_every_plane(
      "{type: gaussian, size: 31, sigma: 50}", 0,
      [](const cv::Mat& in, cv::Mat& out) { cv::GaussianBlur(in, out, {31, 31}, 50); });
}

TEST_P(Filters, ConvolveWithDyadicTapsEqualsOpenCv) {
  for (const auto& [height, width] :
       {std::pair{1, 1}, {3, 3}, {5, 5}, {7, 7}, {1, 15}, {9, 1}, {3, 13}}) {
    expect_filter2d(whole_taps(height, width, 9), 16, 128, 0);
    expect_filter2d(whole_taps(height, width, 400), 2048, 100, 0);
    expect_filter2d(outer(whole_taps(height, 1, 5), whole_taps(1, width, 6)), 64, 128, 0);
    expect_filter2d(cv::Mat(whole_taps(height, width, 8) / 32), 1, 64.5, 0);
  }
}

TEST_P(Filters, ConvolveWithAnyTapsIsWithinOneOfOpenCv) {
  for (int size = 1; size <= 15; size += 2) {
    expect_filter2d(whole_taps(size, size, 127), -90 * size, 128, 1);
    expect_filter2d(cv::Mat::ones(size, size, CV_64F), size * size, 0, 1);
    expect_filter2d(fractional_taps(size, size), 1, 0, 1);
    expect_filter2d(outer(fractional_taps(size, 1), fractional_taps(1, size)), 1, -3, 1);
  }
}

TEST_P(Filters, ConvolveBlursEveryPlane) {
  const cv::Mat_<double> blur = (cv::Mat_<double>(3, 3) << 0, 1, 1, 1, 2, 1, 0, 2, 0);
  expect_on_every_plane(
      convolve_stage(blur, "divisor: 8"), 0,
      [&](const cv::Mat& in, cv::Mat& out) { cv::filter2D(in, out, -1, blur / 8); });
}

TEST_P(Filters, ConvolveSharpensOnlyLumaAndWithinItsRange) {
  const cv::Mat_<double> sharpen = (cv::Mat_<double>(3, 3) << 0, -1, 0, -1, 5, -1, 0, -1, 0);
  const Image input = scene(make_format(nv12, 90, 40));
  const Image output = backend.apply(convolve_stage(sharpen), input);
  cv::Mat luma;
  cv::filter2D(input.planes[0], luma, -1, sharpen);
  EXPECT_EQ(max_difference(output.planes[0], cv::min(cv::max(luma, 16), 235)), 0);
  EXPECT_EQ(max_difference(output.planes[1], input.planes[1]), 0);
}

TEST_P(Filters, ConvolveGivesBlackNotGreenWhereAnEdgeKernelFindsNothing) {
  Image flat = noise(make_format(nv12, 20, 10));
  flat.planes[0].setTo(150);
  flat.planes[1].setTo(cv::Scalar(90, 200));
  const Image output = backend.apply("{type: convolve, kernel: [[-1, 2, -1]], planes: all}", flat);
  EXPECT_EQ(max_difference(output.planes[0], cv::Mat(10, 20, CV_8UC1, 16)), 0);
  EXPECT_EQ(max_difference(output.planes[1], cv::Mat(5, 10, CV_8UC2, {128, 128})), 0);
}

TEST_P(Filters, SobelIsTheScaledSumOfOpenCvsDerivatives) {
  for (const cv::Mat& input : {noise({1, 1}), noise({2, 3}), picture}) {
    for (const auto& [size, scale] : {std::pair{3, 1.0}, {3, 0.25}, {5, 0.0625}}) {
      cv::Mat gx;
      cv::Mat gy;
      cv::Sobel(input, gx, CV_32F, 1, 0, size);
      cv::Sobel(input, gy, CV_32F, 0, 1, size);
      const std::map<std::string, cv::Mat> magnitudes{
          {"both", cv::abs(gx) + cv::abs(gy)}, {"x", cv::abs(gx)}, {"y", cv::abs(gy)}};
      for (const auto& [direction, magnitude] : magnitudes) {
        cv::Mat expected;
        magnitude.convertTo(expected, CV_8U, scale);
        const std::string stage = fmt::format("{{type: sobel, size: {}, scale: {}, direction: {}}}",
                                              size, scale, direction);
        EXPECT_EQ(max_difference(backend.apply(stage, input), expected), 0) << stage;
      }
    }
  }
}

TEST_P(Filters, BilinearResizeEqualsOpenCv) {
  for (const auto& [width, height] :
       {std::pair{1, 1}, {2, 2}, {35, 5}, {183, 47}, {600, 99}, {13, 200}}) {
    expect_on_every_plane(fmt::format("{{type: resize, width: {}, height: {}}}", width, height), 0,
                          [](const cv::Mat& in, cv::Mat& out) {
                            cv::resize(in, out, out.size(), 0, 0, cv::INTER_LINEAR_EXACT);
                          });
  }
}

TEST_P(Filters, AreaResizeIsWithinOneOfOpenCv) {
  for (const auto& [width, height] : {std::pair{1, 1}, {35, 5}, {55, 8}, {600, 99}}) {
    expect_on_every_plane(
        fmt::format("{{type: resize, method: area, width: {}, height: {}}}", width, height), 1,
        [](const cv::Mat& in, cv::Mat& out) {
          cv::resize(in, out, out.size(), 0, 0, cv::INTER_AREA);
        });
  }
}

TEST_P(Filters, AreaResizeHalvesExactly) {
  const cv::Mat_<std::uint8_t> input = noise({64, 20});
  cv::Mat_<std::uint8_t> expected(10, 32);
  expected.forEach([&](std::uint8_t& mean, const int* at) {
    mean = static_cast<std::uint8_t>((cv::sum(input({2 * at[1], 2 * at[0], 2, 2}))[0] + 2) / 4);
  });
  EXPECT_EQ(
      max_difference(backend.apply("{type: resize, width: 32, method: area}", input), expected), 0);
}

TEST_P(Filters, ResizeKeepsPixelCentresAtOneHalf) {
  cv::Mat dot = cv::Mat::zeros(534, 800, CV_8U);
  const cv::Point2d centre(600.5, 100.5);
  cv::circle(dot, {600, 100}, 12, 255, cv::FILLED);
  cv::GaussianBlur(dot, dot, {}, 4);
  for (const std::string method : {"bilinear", "area"}) {
    const cv::Moments moments = cv::moments(
        backend.apply("{type: resize, width: 224, height: 224, method: " + method + "}", dot));
    EXPECT_NEAR(moments.m10 / moments.m00 + 0.5, centre.x * 224 / 800, 0.02) << method;
    EXPECT_NEAR(moments.m01 / moments.m00 + 0.5, centre.y * 224 / 534, 0.02) << method;
  }
}

TEST_P(Filters, ResizeIsRightAtAnyRatio) {
  cv::Mat_<std::uint8_t> checkerboard(120, 1920);
  checkerboard.forEach(
      [](std::uint8_t& pixel, const int* at) { pixel = (at[0] + at[1]) % 2 * 254; });
  const cv::Mat even_gray(10, 160, CV_8U, 127);
  EXPECT_EQ(max_difference(backend.apply("{type: resize, width: 160, method: area}", checkerboard),
                           even_gray),
            0);

  const cv::Mat wide = noise({1920, 120});
  cv::Mat expected;
  cv::resize(wide, expected, {160, 10}, 0, 0, cv::INTER_LINEAR_EXACT);
  EXPECT_EQ(max_difference(backend.apply("{type: resize, width: 160}", wide), expected), 0);
}

TEST_P(Filters, ResizeKeepsTheShapeWithAnEvenSide) {
  EXPECT_EQ(backend.apply("{type: resize, height: 30}", picture).size(), cv::Size(118, 30));
  EXPECT_EQ(backend.apply("{type: resize, width: 1}", picture).size(), cv::Size(1, 2));
}

RUN_ON_EVERY_BACKEND(Filters);

}  // namespace
}  // namespace edgepipe::test
