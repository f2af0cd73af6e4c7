// histogram, equalize, threshold and levels.

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

cv::Mat row_of(const std::vector<std::uint8_t>& levels) { return cv::Mat(levels, true).t(); }

Image limited_video(const cv::Mat& luma) {
  Image image = noise(make_format(PixelFormat::nv12, luma.cols, luma.rows));
  image.planes[0] = luma;
  return image;
}

class Tones : public OnBackend {
 protected:
  nlohmann::json findings(const std::string& stage, const Image& input) const {
    const Graph graph = graph_of("stages: [" + stage + "]", {{"test://"}, {"results.jsonl"}, {}});
    return nlohmann::json::parse(backend.process(graph, input).records.at("output"));
  }

  static std::vector<cv::Mat> pictures() {
    const cv::Mat natural = scene(make_format(PixelFormat::gray, 301, 77)).planes[0];
    const cv::Mat random = noise({97, 33});
    return {natural,
            cv::Mat(natural / 5 + 60),
            random,
            cv::Mat((random > 200) / 255 * 140 + 40),
            cv::Mat(9, 9, CV_8U, cv::Scalar(0)),
            cv::Mat(9, 9, CV_8U, 255),
            cv::Mat(1, 1, CV_8U, 77)};
  }
};

TEST_P(Tones, HistogramEqualsOpenCv) {
  for (const cv::Mat& picture : pictures()) {
    for (const int bins : {256, 64, 10, 1}) {
      cv::Mat expected;
      cv::calcHist(std::vector{picture}, {0}, cv::noArray(), expected, {bins}, {0, 256});
      const auto found =
          findings(fmt::format("{{type: histogram, bins: {}}}", bins), image_of(picture));
      EXPECT_EQ(found["bins"].get<std::vector<float>>(), std::vector<float>(expected));
      EXPECT_NEAR(found["mean"].get<double>(), cv::mean(picture)[0], 1e-9);
    }
  }
}

TEST_P(Tones, HistogramPercentilesAreByNearestRank) {
  const cv::Mat picture = noise({37, 11});
  cv::Mat_<std::uint8_t> sorted;
  cv::sort(picture.reshape(1, 1), sorted, cv::SORT_EVERY_ROW);
  const nlohmann::json found = findings("{type: histogram}", image_of(picture));
  EXPECT_EQ(found["min"], sorted(0));
  EXPECT_EQ(found["max"], sorted(sorted.cols - 1));
  for (const int percent : {1, 5, 25, 50, 75, 95, 99}) {
    EXPECT_EQ(found["percentiles"][std::to_string(percent)],
              sorted(cvCeil(sorted.cols * percent / 100.0) - 1));
  }
}

TEST_P(Tones, StagesThatShareAHistogramEachEqualOpenCv) {
  const cv::Mat picture = pictures()[1];
  const Graph graph = graph_of(
      "stages: [{name: fine, type: histogram}, {name: coarse, type: histogram, bins: 8}, "
      "{type: equalize}]",
      {{"test://"}, {"fine=a.jsonl", "coarse=b.jsonl", "equalize=null://"}, {}});
  const Outcome outcome = backend.process(graph, image_of(picture));
  cv::Mat expected;
  for (const auto& [name, bins] : {std::pair("fine", 256), std::pair("coarse", 8)}) {
    cv::calcHist(std::vector{picture}, {0}, cv::noArray(), expected, {bins}, {0, 256});
    const auto found = nlohmann::json::parse(outcome.records.at(name));
    EXPECT_EQ(found["bins"].get<std::vector<float>>(), std::vector<float>(expected)) << name;
  }
  cv::equalizeHist(picture, expected);
  EXPECT_EQ(max_difference(outcome.images.at("equalize").planes[0], expected), 0);
}

TEST_P(Tones, HistogramPassesItsPictureThrough) {
  for (const PixelFormat pixels : {PixelFormat::nv12, PixelFormat::rgb, PixelFormat::yuyv}) {
    const Image input = noise(make_format(pixels, 33, 17));
    EXPECT_EQ(max_difference(backend.apply("{type: histogram}", input), input), 0);
  }
}

TEST_P(Tones, EqualizeEqualsOpenCv) {
  for (const cv::Mat& picture : pictures()) {
    cv::Mat expected;
    cv::equalizeHist(picture, expected);
    EXPECT_EQ(max_difference(backend.apply("{type: equalize}", picture), expected), 0);
  }
}

TEST_P(Tones, EqualizeKeepsLimitedVideoInRangeAndItsChroma) {
  const Image input = limited_video(row_of({100, 101, 102, 103}));
  const Image output = backend.apply("{type: equalize}", input);
  EXPECT_EQ(max_difference(output.planes[0], row_of({16, 89, 162, 235})), 0);
  EXPECT_EQ(max_difference(output.planes[1], input.planes[1]), 0);
}

TEST_P(Tones, FixedThresholdEqualsOpenCv) {
  const cv::Mat picture = noise({97, 33});
  for (const int value : {0, 100, 255}) {
    for (const bool invert : {false, true}) {
      cv::Mat expected;
      cv::threshold(picture, expected, value, 200,
                    invert ? cv::THRESH_BINARY_INV : cv::THRESH_BINARY);
      const std::string stage =
          fmt::format("{{type: threshold, value: {}, max_value: 200, invert: {}}}", value, invert);
      EXPECT_EQ(max_difference(backend.apply(stage, picture), expected), 0) << stage;
    }
  }
}

TEST_P(Tones, OtsuEqualsOpenCv) {
  const std::string stage = "{type: threshold, method: otsu}";
  for (const cv::Mat& picture : pictures()) {
    cv::Mat expected;
    const double threshold = cv::threshold(picture, expected, 0, 255, cv::THRESH_OTSU);
    EXPECT_EQ(max_difference(backend.apply(stage, picture), expected), 0);
    EXPECT_EQ(findings(stage, image_of(picture))["threshold"], threshold);
  }
}

TEST_P(Tones, LevelsFollowsItsFormula) {
  const cv::Mat picture = noise({97, 33});
  cv::Mat share;
  picture.convertTo(share, CV_64F, 1 / 180.0, -20 / 180.0);
  cv::pow(cv::Mat(cv::min(cv::max(share, 0.0), 1.0)), 1 / 2.2, share);
  cv::Mat expected;
  share.convertTo(expected, CV_8U, 240, 10);
  const std::string stage =
      "{type: levels, black: 20, white: 200, gamma: 2.2, output_black: 10, output_white: 250}";
  EXPECT_EQ(max_difference(backend.apply(stage, picture), expected), 0);
  EXPECT_EQ(max_difference(backend.apply("{type: levels}", picture), picture), 0);
}

TEST_P(Tones, LevelsWorksWithinLimitedRange) {
  const Image input = limited_video(row_of({0, 16, 71, 235, 255}));
  // 71 is a quarter of the way to white, and the root of a quarter is a half.
  EXPECT_EQ(max_difference(backend.apply("{type: levels, gamma: 2}", input).planes[0],
                           row_of({16, 16, 126, 235, 235})),
            0);
  EXPECT_EQ(
      max_difference(
          backend.apply("{type: levels, output_black: 255, output_white: 0}", input).planes[0],
          row_of({235, 235, 180, 16, 16})),
      0);
}

TEST_P(Tones, FlatInputStaysFlat) {
  for (const int level : {0, 1, 128, 255}) {
    const cv::Mat flat(70, 300, CV_8U, level);
    for (const char* stage :
         {"{type: equalize}", "{type: gaussian, sigma: 3}", "{type: levels}",
          "{type: convolve, kernel: [[1, 1, 1], [1, 1, 1], [1, 1, 1]], divisor: 9}",
          "{type: resize, width: 71, height: 13}",
          "{type: resize, width: 71, height: 13, method: area}"}) {
      EXPECT_EQ(cv::countNonZero(backend.apply(stage, flat) != level), 0)
          << stage << " of " << level;
    }
    EXPECT_EQ(cv::countNonZero(backend.apply("{type: sobel}", flat)), 0);
  }
}

RUN_ON_EVERY_BACKEND(Tones);

}  // namespace
}  // namespace edgepipe::test
