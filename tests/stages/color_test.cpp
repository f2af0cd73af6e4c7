// grayscale, convert, and the conversions that the plan inserts.

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

using enum PixelFormat;

/// One colour, as the tables of 100% colour bars give it in each encoding.
struct Bar {
  cv::Scalar rgb;
  std::array<cv::Scalar, 4> yuv;
};

constexpr std::array<std::pair<ColorMatrix, ColorRange>, 4> kEncodings{
    {{ColorMatrix::bt601, ColorRange::limited},
     {ColorMatrix::bt709, ColorRange::limited},
     {ColorMatrix::bt601, ColorRange::full},
     {ColorMatrix::bt709, ColorRange::full}}};

std::vector<Bar> bars() {
  return {{{0, 0, 0}, {{{16, 128, 128}, {16, 128, 128}, {0, 128, 128}, {0, 128, 128}}}},
          {{255, 255, 255}, {{{235, 128, 128}, {235, 128, 128}, {255, 128, 128}, {255, 128, 128}}}},
          {{255, 0, 0}, {{{81, 90, 240}, {63, 102, 240}, {76, 85, 255}, {54, 99, 255}}}},
          {{0, 255, 0}, {{{145, 54, 34}, {173, 42, 26}, {150, 44, 21}, {182, 30, 12}}}},
          {{0, 0, 255}, {{{41, 240, 110}, {32, 240, 118}, {29, 255, 107}, {18, 255, 116}}}}};
}

Image flat_nv12(const Bar& bar, std::size_t encoding) {
  const cv::Scalar& yuv = bar.yuv.at(encoding);
  Image image{make_format(nv12, 19, 5),
              {cv::Mat(5, 19, CV_8UC1, yuv[0]), cv::Mat(3, 10, CV_8UC2, {yuv[1], yuv[2]})}};
  std::tie(image.format.matrix, image.format.range) = kEncodings.at(encoding);
  return image;
}

std::string convert_to(std::size_t encoding) {
  return fmt::format("{{type: convert, matrix: {}, range: {}}}",
                     name_of(kEncodings.at(encoding).first),
                     name_of(kEncodings.at(encoding).second));
}

class Color : public OnBackend {
 protected:
  Image as_written_to(const std::string& file, const Image& input) const {
    return backend.process(graph_of("stages: []", {{"test://"}, {file}, {}}), input)
        .images.at("output");
  }
};

TEST_P(Color, LimitedBt601ToRgbEqualsOpenCv) {
  Image input = noise(make_format(nv12, 322, 70));
  input.format.matrix = ColorMatrix::bt601;
  cv::Mat expected;
  cv::cvtColorTwoPlane(input.planes[0], input.planes[1], expected, cv::COLOR_YUV2RGBA_NV12);
  EXPECT_EQ(
      max_difference(backend.apply("{type: convert, format: rgba}", input).planes[0], expected), 0);
  cv::cvtColorTwoPlane(input.planes[0], input.planes[1], expected, cv::COLOR_YUV2RGB_NV12);
  EXPECT_EQ(max_difference(as_written_to("still.png", input).planes[0], expected), 0);
}

TEST_P(Color, BarsEncodeToTheStandardsValues) {
  for (const Bar& bar : bars()) {
    for (std::size_t encoding = 0; encoding < kEncodings.size(); ++encoding) {
      const Image output =
          backend.apply(convert_to(encoding), image_of(cv::Mat(5, 19, CV_8UC3, bar.rgb)));
      EXPECT_EQ(max_difference(output, flat_nv12(bar, encoding)), 0)
          << bar.rgb << convert_to(encoding);
    }
  }
}

TEST_P(Color, BarsDecodeByTheirTags) {
  for (const Bar& bar : bars()) {
    for (std::size_t encoding = 0; encoding < kEncodings.size(); ++encoding) {
      const cv::Mat output = as_written_to("still.png", flat_nv12(bar, encoding)).planes[0];
      EXPECT_LE(max_difference(output, cv::Mat(5, 19, CV_8UC3, bar.rgb)), 1)
          << bar.rgb << convert_to(encoding);
    }
  }
}

TEST_P(Color, BarsKeepTheirColourInAnotherEncoding) {
  for (const Bar& bar : bars()) {
    for (std::size_t from = 0; from < kEncodings.size(); ++from) {
      for (std::size_t to = 0; to < kEncodings.size(); ++to) {
        const Image output = backend.apply(convert_to(to), flat_nv12(bar, from));
        EXPECT_LE(max_difference(output, flat_nv12(bar, to)), 1) << bar.rgb << from << " to " << to;
      }
    }
  }
}

TEST_P(Color, ChromaFromRgbIsTheMeanOfItsBlock) {
  const cv::Mat picture = noise({64, 20, 3});
  cv::Mat exact;
  picture.convertTo(exact, CV_32F, 1 / 255.0);
  cv::resize(exact, exact, {32, 10}, 0, 0, cv::INTER_AREA);
  cv::cvtColor(exact, exact, cv::COLOR_RGB2YCrCb);
  exact.convertTo(exact, CV_8U, 255, 0.5);
  cv::Mat expected(10, 32, CV_8UC2);
  cv::mixChannels(exact, expected, {2, 0, 1, 1});
  EXPECT_LE(max_difference(backend.apply("{type: convert}", image_of(picture)).planes[1], expected),
            1);
}

TEST_P(Color, GrayOfRgbEqualsOpenCv) {
  for (const int channels : {3, 4}) {
    const cv::Mat picture = noise({97, 33, channels});
    cv::Mat expected;
    cv::cvtColor(picture, expected, cv::COLOR_RGB2GRAY);
    EXPECT_EQ(max_difference(backend.apply("{type: grayscale}", picture), expected), 0);
  }
}

TEST_P(Color, GrayIsFullRange) {
  for (const PixelFormat pixels : {nv12, i420}) {
    Image input = noise(make_format(pixels, 97, 33));
    cv::Mat stretched;
    input.planes[0].convertTo(stretched, CV_8U, 255.0 / 219, -16 * 255.0 / 219);
    EXPECT_EQ(max_difference(backend.apply("{type: grayscale}", input).planes[0], stretched), 0);
    input.format.range = ColorRange::full;
    EXPECT_EQ(max_difference(backend.apply("{type: grayscale}", input).planes[0], input.planes[0]),
              0);
  }
}

TEST_P(Color, PlanarChromaIsInterleavedAndSplitAgain) {
  const Image input = noise(make_format(i420, 97, 33));
  const Image output = backend.apply("{type: convert}", input);
  cv::Mat chroma;
  cv::merge(&input.planes[1], 2, chroma);
  EXPECT_EQ(max_difference(output.planes[0], input.planes[0]), 0);
  EXPECT_EQ(max_difference(output.planes[1], chroma), 0);
  EXPECT_EQ(max_difference(as_written_to("video.y4m", output), input), 0);
}

TEST_P(Color, PackedVideoKeepsItsLumaAndAveragesChromaOverTwoRows) {
  for (const PixelFormat pixels : {yuyv, uyvy}) {
    const Image input = noise(make_format(pixels, 98, 34));
    const int luma_at = pixels == yuyv ? 0 : 1;
    std::vector<cv::Mat> halves;
    cv::split(input.planes[0].reshape(2), halves);
    cv::Mat chroma;
    cv::resize(halves[1 - luma_at], chroma, {98, 17}, 0, 0, cv::INTER_LINEAR_EXACT);
    const Image output = backend.apply("{type: convert}", input);
    EXPECT_EQ(max_difference(output.planes[0], halves[luma_at]), 0);
    EXPECT_EQ(max_difference(output.planes[1], chroma.reshape(2)), 0);
  }
}

TEST_P(Color, GrayVideoIsFullRangeWithNeutralChroma) {
  const Image input = image_of(noise({34, 18}));
  const Image output = as_written_to("video.mp4", input);
  EXPECT_EQ(output.format.range, ColorRange::full);
  EXPECT_EQ(max_difference(output.planes[0], input.planes[0]), 0);
  EXPECT_EQ(max_difference(output.planes[1], cv::Mat(9, 17, CV_8UC2, {128, 128})), 0);
}

RUN_ON_EVERY_BACKEND(Color);

}  // namespace
}  // namespace edgepipe::test
